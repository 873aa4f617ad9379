package policy

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/instant"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

const (
	defaultPriority = 5
	defaultGrace    = api.Duration(10 * time.Second)
)

// checkpointGrace is the default grace of a job that has work to save.
var checkpointGrace = map[api.Kind]api.Duration{
	api.Training:       api.Duration(2 * time.Minute),
	api.Quantization:   api.Duration(time.Minute),
	api.BatchInference: api.Duration(30 * time.Second),
	api.Interactive:    api.Duration(30 * time.Second),
}

// Admit fills in the defaults of a valid job, and checks that its user may ask for it.
func Admit(s *state.State, user string, spec api.JobSpec, now time.Time) (event.Terms, error) {
	config := &s.Config
	team, err := chooseTeam(config, user, spec.Team)
	if err != nil {
		return event.Terms{}, err
	}
	terms := event.Terms{
		Name:          cmp.Or(spec.Name, fmt.Sprintf("%.*s", MaxNameLength, filepath.Base(spec.Command[0]))),
		Team:          team.Name,
		GPUs:          int(math.Ceil(valueOr(spec.GPUs, 1))),
		Slice:         sliceAsked(s, spec),
		Alone:         !valueOr(spec.Share, true),
		Counters:      spec.Counters,
		GPUModels:     spec.GPUModels,
		Kind:          cmp.Or(spec.Kind, api.Training),
		Tier:          valueOr(spec.Tier, defaultTier(team)),
		Priority:      valueOr(spec.Priority, defaultPriority),
		Needs:         spec.Needs,
		Retries:       spec.Retries,
		Hold:          spec.Hold,
		Checkpoint:    spec.Checkpoint,
		Preemptible:   valueOr(spec.Preemptible, true),
		EarliestStart: spec.EarliestStart.UTC(),
		Deadline:      spec.Deadline.UTC(),
		Notice:        api.Notice{Signal: signalName(cmp.Or(spec.Signal, "SIGTERM")), Grace: valueOr(spec.Grace, defaultGrace)},
	}
	if spec.Checkpoint {
		terms.Grace = valueOr(spec.Grace, checkpointGrace[terms.Kind])
	}
	if most := config.Settings().MaxGrace; spec.Grace == nil {
		terms.Grace = min(terms.Grace, most)
	} else if terms.Grace > most {
		return terms, document.Invalid("grace", "got %s; this cluster allows at most %s", terms.Grace, most)
	}
	if terms.GPUs == 0 {
		terms.CPUs = cmp.Or(terms.CPUs, 1)
	}
	if terms.Exclusive {
		if terms.GPUs, err = wholeNodes(s, terms); err != nil {
			return terms, err
		}
	}
	longest := longestTimeLimit(config, team, terms.Kind)
	terms.TimeLimit = cmp.Or(spec.TimeLimit, min(cmp.Or(team.DefaultTimeLimit, longest), cmp.Or(longest, cluster.MaxDuration)))
	return terms, cmp.Or(checkLength(config, team, terms), checkTier(config, user, team, terms), checkSize(config, team, terms), checkTimes(terms, now),
		checkData(s, team.Name, spec.Data), checkNotify(s.Config.Notifications, spec.Notify))
}

// longestTimeLimit is zero if there is none.
func longestTimeLimit(config *cluster.Config, team cluster.Team, kind api.Kind) api.Duration {
	if interactive := config.Settings().InteractiveTimeLimit; kind == api.Interactive {
		return min(cmp.Or(team.MaxTimeLimit, interactive), interactive)
	}
	return team.MaxTimeLimit
}

func checkLength(config *cluster.Config, team cluster.Team, terms event.Terms) error {
	if longest := longestTimeLimit(config, team, terms.Kind); longest > 0 && terms.TimeLimit > longest {
		return document.Invalid("time_limit", "got %s; team %s allows at most %s for a job of this kind", terms.TimeLimit, team.Name, longest)
	}
	return nil
}

// chooseTeam prefers the one team that lists the user, to any that is open to all.
func chooseTeam(config *cluster.Config, user, name string) (cluster.Team, error) {
	if name == "" {
		return soleTeam(config, user)
	}
	team := config.Inherited(name)
	switch {
	case team.Name == "":
		return team, document.Invalid("team", "%s", document.Unknown("team", name, config.TeamNames()))
	case !admits(config, team, user):
		return team, document.Invalid("team", "%s is not a member of team %s; an administrator can add them to its members", user, name)
	}
	return team, nil
}

// admits takes a team with its parents' members. If it has none, its children's are its members, and failing those anyone.
func admits(config *cluster.Config, team cluster.Team, user string) bool {
	members, family := team.Members, []string{team.Name}
	for _, other := range config.Teams {
		if len(team.Members) == 0 && slices.Contains(family, other.Parent) {
			members, family = slices.Concat(members, other.Members), append(family, other.Name)
		}
	}
	return len(members) == 0 && !config.IsFinance(user) || slices.Contains(members, user) || config.IsAdmin(user) || config.Leads(user, team.Name)
}

func soleTeam(config *cluster.Config, user string) (cluster.Team, error) {
	var own, open []string
	for _, team := range config.AllTeams() {
		if slices.Contains(team.Members, user) || slices.Contains(team.Leads, user) {
			own = append(own, team.Name)
		} else if admits(config, config.Inherited(team.Name), user) {
			open = append(open, team.Name)
		}
	}
	if len(own) == 0 {
		own = open
	}
	switch {
	case len(own) == 0:
		return cluster.Team{}, document.Invalid("team", "%s is a member of none; an administrator can add them to one", user)
	case len(own) == 1:
		return config.Inherited(own[0]), nil
	case slices.Contains(own, cluster.DefaultTeam):
		return config.Inherited(cluster.DefaultTeam), nil
	}
	return cluster.Team{}, document.Invalid("team", "missing; choose from %s", strings.Join(own, ", "))
}

// defaultTier is the standard one or, for a team that may not use it, the least that it may.
func defaultTier(team cluster.Team) api.Tier {
	if len(team.Tiers) == 0 || slices.Contains(team.Tiers, api.Standard) {
		return api.Standard
	}
	return slices.Max(team.Tiers)
}

func checkTier(config *cluster.Config, user string, team cluster.Team, terms event.Terms) error {
	permitted := team.Tiers
	if len(permitted) == 0 {
		permitted = []api.Tier{api.Standard, api.Opportunistic}
		if config.IsAdmin(user) {
			permitted = append(permitted, terms.Tier)
		}
	}
	switch {
	case !slices.Contains(permitted, terms.Tier):
		return document.Invalid("tier", "team %s may not use tier %d; choose from %v", team.Name, terms.Tier, permitted)
	case terms.Tier == api.Opportunistic && !terms.Preemptible:
		return document.Invalid("preemptible", "a job of tier 4 always is; choose tier 3, or leave this out")
	}
	return nil
}

// checkSize refuses a job that a limit would keep waiting for ever.
func checkSize(config *cluster.Config, team cluster.Team, terms event.Terms) error {
	var limits []bound
	for t := range config.Lineage(team.Name) {
		if t.Limit != nil {
			limits = append(limits, bound{team: t.Name, gpus: *t.Limit})
		}
	}
	if team.UserLimit > 0 {
		limits = append(limits, bound{team: team.Name, user: "one user", gpus: team.UserLimit})
	}
	if terms.Kind == api.Interactive {
		limits = append(limits, bound{user: "one user", interactive: true, gpus: config.Settings().InteractiveGPUs})
	}
	for _, l := range limits {
		if terms.GPUs > l.gpus {
			return document.Invalid("gpus", "got %d, which is over %s; ask for fewer", terms.GPUs, l.String())
		}
	}
	return nil
}

func checkTimes(terms event.Terms, now time.Time) error {
	farthest := now.Add(cluster.MaxDuration.Std())
	end := instant.Latest(terms.EarliestStart, now).Add(terms.TimeLimit.Std())
	switch {
	case terms.EarliestStart.After(farthest):
		return document.Invalid("earliest_start", "more than %s from now; check the year", cluster.MaxDuration)
	case terms.Deadline.IsZero():
	case terms.Deadline.After(farthest):
		return document.Invalid("deadline", "more than %s from now; check the year", cluster.MaxDuration)
	case terms.TimeLimit == 0:
		return document.Invalid("time_limit", "missing; a job with a deadline needs one, so that its start can be planned")
	case terms.Deadline.Before(end):
		return document.Invalid("deadline", "cannot be met: with its time limit the job ends at %s at the earliest", end.Format(time.RFC3339))
	}
	return nil
}

// Warnings tell the user of an admitted job what they stand to lose.
func Warnings(s *state.State, terms event.Terms, now time.Time) []string {
	if terms.Checkpoint || !terms.Preemptible || terms.GPUs == 0 {
		return nil
	}
	const cure = "it does not checkpoint, so it starts over if it is preempted"
	if terms.Tier == api.Opportunistic {
		return []string{"a job of tier 4 always runs on borrowed GPUs, and " + cure}
	}
	guaranteed, claimed := event.Wholes(s.Promised(terms.Team, now)), terms.Amount()
	if team := s.Teams[terms.Team]; team != nil {
		claimed += team.Claimed + team.Wanted
	}
	if team := s.Config.Team(terms.Team); team != nil && team.Limit != nil {
		claimed = min(claimed, event.Wholes(*team.Limit))
	}
	if len(s.Config.Teams) < 2 || claimed <= guaranteed {
		return nil
	}
	return []string{fmt.Sprintf("this job is likely to run on borrowed GPUs (team %s would need %s and is guaranteed %s), and %s; "+
		`set "checkpoint" if it can save its work, or "preemptible" to false to wait for the guarantee`, terms.Team, claimed, guaranteed, cure)}
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
