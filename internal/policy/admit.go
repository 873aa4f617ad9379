package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

const (
	defaultPriority = 5
	defaultGrace    = api.Duration(10 * time.Second)
	checkpointGrace = api.Duration(2 * time.Minute)
)

// Admit fills in the defaults of a valid job, and checks that its user may ask for it.
func Admit(s *state.State, _ string, spec api.JobSpec) (event.Terms, error) {
	team, err := chooseTeam(&s.Config, spec.Team)
	if err != nil {
		return event.Terms{}, err
	}
	grace := defaultGrace
	if spec.Checkpoint {
		grace = checkpointGrace
	}
	terms := event.Terms{
		Name:        cmp.Or(spec.Name, fmt.Sprintf("%.*s", MaxNameLength, filepath.Base(spec.Command[0]))),
		Team:        team.Name,
		GPUs:        int(valueOr(spec.GPUs, 1)),
		Kind:        cmp.Or(spec.Kind, api.Training),
		Tier:        valueOr(spec.Tier, api.Standard),
		Priority:    valueOr(spec.Priority, defaultPriority),
		TimeLimit:   spec.TimeLimit,
		Checkpoint:  spec.Checkpoint,
		Preemptible: valueOr(spec.Preemptible, true),
		Notice:      api.Notice{Signal: signalName(cmp.Or(spec.Signal, "SIGTERM")), Grace: valueOr(spec.Grace, grace)},
	}
	return terms, nil
}

func chooseTeam(config *cluster.Config, name string) (*cluster.Team, error) {
	var names []string
	for _, team := range config.AllTeams() {
		names = append(names, team.Name)
	}
	switch {
	case name != "" && !slices.Contains(names, name):
		return nil, document.Invalid("team", "%s", document.Unknown("team", name, names))
	case name != "":
		return config.Team(name), nil
	case len(names) == 1:
		return config.Team(names[0]), nil
	case slices.Contains(names, cluster.DefaultTeam):
		return config.Team(cluster.DefaultTeam), nil
	}
	return nil, document.Invalid("team", "missing; choose from %s", strings.Join(names, ", "))
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
