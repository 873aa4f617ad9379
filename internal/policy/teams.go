package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// heldAsUse is how much past use each GPU held now counts for, so that fair share responds at once.
const heldAsUse = 24 * time.Hour

// team is a configured team as it stands at one instant. Its amounts include its children's.
type team struct {
	*cluster.Team
	index    int
	parent   *team
	children []*team
	account  *state.Team // nil if it has never had a job

	promised, guaranteed quota
	covered              []event.Milli                  // the part of the guarantee that work has filled
	firm                 []firmHold                     // its own that cannot be preempted
	byTier               [api.Opportunistic]event.Milli // the part of covered that its own jobs hold, by claimRank

	share    float64 // of the cluster
	gpuHours float64
	held     event.Milli
	load     float64 // use over share; 1 is fair
}

// teams is the tree of them, with parents before their children.
type teams struct {
	all    []*team
	roots  []*team
	byName map[string]*team
	models []string // that have a guarantee of their own, after "" for any
}

func newTeams(s *state.State, now time.Time) *teams {
	declared := s.Config.AllTeams()
	ts := &teams{byName: make(map[string]*team, len(declared)), models: guaranteedModels(s)}
	for i := range declared {
		t := &team{Team: &declared[i], index: i, parent: ts.byName[declared[i].Parent], account: s.Teams[declared[i].Name]}
		t.covered = make([]event.Milli, len(ts.models))
		if t.parent == nil {
			ts.roots = append(ts.roots, t)
		} else {
			t.parent.children = append(t.parent.children, t)
		}
		ts.all, ts.byName[t.Name] = append(ts.all, t), t
	}
	for i, g := range ts.guaranteesAt(s, now) {
		ts.all[i].promised, ts.all[i].guaranteed = g.promised, g.effective
	}
	ts.measureUse(now)
	return ts
}

// measureUse works out fair share. A team's load is the mean of its own and its parents', so siblings compete with
// each other as their parent does with its own.
func (ts *teams) measureUse(now time.Time) {
	total := 0.0
	for _, t := range slices.Backward(ts.all) {
		if t.account != nil {
			t.gpuHours, t.held = t.gpuHours+t.account.GPUHours(now), t.held+t.account.Held
		}
		if t.parent != nil {
			t.parent.gpuHours, t.parent.held = t.parent.gpuHours+t.gpuHours, t.parent.held+t.held
		} else {
			total += use(t.gpuHours, t.held)
		}
	}
	var divide func(siblings []*team, share, above float64, depth int)
	divide = func(siblings []*team, share, above float64, depth int) {
		weights := 0.0
		for _, t := range siblings {
			weights += t.weight()
		}
		for _, t := range siblings {
			t.share = share * t.weight() / weights
			sum := above + use(t.gpuHours, t.held)/max(total, 1)/t.share
			t.load = sum / float64(depth)
			divide(t.children, t.share, sum, depth+1)
		}
	}
	divide(ts.roots, 1, 0, 1)
}

func use(gpuHours float64, held event.Milli) float64 { return gpuHours + held.GPUs()*heldAsUse.Hours() }

func (t *team) weight() float64 { return cmp.Or(t.Weight, float64(t.promised.total()), 1) }

// userLoad is a user's part of the team's use, from 0 to 1.
func (t *team) userLoad(user string, now time.Time) float64 {
	if t.account == nil || t.account.Users[user] == nil {
		return 0
	}
	usage := t.account.Users[user]
	return use(usage.GPUHours(now), usage.Held) / max(1, use(t.account.GPUHours(now), t.account.Held))
}

// below reports whether other is one of the team's parents.
func (t *team) below(other *team) bool {
	return t.parent != nil && (t.parent == other || t.parent.below(other))
}
