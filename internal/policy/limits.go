package policy

import (
	"fmt"
	"math"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// bound is the most GPUs that some jobs may hold.
type bound struct {
	team        string
	user        string
	model       string
	interactive bool
	bookable    bool // it is the guarantee, as it bounds timed jobs
	gpus        int
}

// limit is what one of a problem's groups stands for.
type limit struct {
	bound
	// stopping is the GPUs under it that are about to be given up.
	stopping int
	// parts is what is held of split GPUs under it, beyond what the problem's holds account for.
	parts event.Milli
}

func (l bound) String() string {
	switch {
	case l.interactive:
		return fmt.Sprintf("%s's limit of %d GPUs for interactive jobs", l.user, l.gpus)
	case l.user != "":
		return fmt.Sprintf("%s's limit of %d GPUs in team %s", l.user, l.gpus, l.team)
	case l.model != "":
		return fmt.Sprintf("team %s's limit of %d %s GPUs", l.team, l.gpus, l.model)
	}
	return fmt.Sprintf("team %s's limit of %d GPUs", l.team, l.gpus)
}

// limits numbers the groups of a problem.
type limits struct {
	all       []limit
	ofTeam    [][]int // by team, its parents' included
	userLimit []int   // by team
	index     map[bound]int
	perUser   int // for interactive jobs
}

func newLimits(s *state.State, ts *teams) *limits {
	ls := &limits{
		ofTeam: make([][]int, len(ts.all)), userLimit: make([]int, len(ts.all)),
		index: map[bound]int{}, perUser: s.Config.Settings().InteractiveGPUs,
	}
	for i, t := range ts.all {
		var groups []int
		if ls.userLimit[i] = t.UserLimit; t.parent != nil {
			groups = ls.ofTeam[t.parent.index]
			if t.UserLimit == 0 {
				ls.userLimit[i] = ls.userLimit[t.parent.index]
			}
		}
		if t.Limit != nil {
			groups = ls.with(groups, bound{team: t.Name, gpus: *t.Limit})
		}
		for _, q := range t.Models {
			if q.Limit != nil {
				groups = ls.with(groups, bound{team: t.Name, model: q.Model, gpus: *q.Limit})
			}
		}
		ls.ofTeam[i] = groups
	}
	return ls
}

// with returns a copy of groups that has one more.
func (ls *limits) with(groups []int, l bound) []int {
	i, known := ls.index[l]
	if !known {
		i, ls.index[l], ls.all = len(ls.all), len(ls.all), append(ls.all, limit{bound: l})
	}
	return append(groups[:len(groups):len(groups)], i)
}

// of lists the groups that a job counts toward.
func (ls *limits) of(job *state.Job, t *team) []int {
	groups := ls.ofTeam[t.index]
	if gpus := ls.userLimit[t.index]; gpus > 0 {
		groups = ls.with(groups, bound{team: t.Name, user: job.User, gpus: gpus})
	}
	if job.Kind == api.Interactive {
		groups = ls.with(groups, bound{user: job.User, interactive: true, gpus: ls.perUser})
	}
	return groups
}

// noteStopping counts GPUs that are still held, but that no hold of the problem accounts for.
func (ls *limits) noteStopping(groups []int, gpus int, model string) {
	for _, g := range groups {
		if l := &ls.all[g]; l.covers(model) {
			l.stopping += gpus
		}
	}
}

func (ls *limits) addParts(groups []int, held event.Milli, model string) {
	for _, g := range groups {
		if l := &ls.all[g]; l.covers(model) {
			l.parts += held
		}
	}
}

func (l *limit) covers(model string) bool { return l.model == "" || l.model == model }

// roundUp gives the whole GPUs that an amount, which may be negative, reaches into.
func roundUp(m event.Milli) int { return int(math.Ceil(m.GPUs())) }

// groups must come after every call of [limits.of].
func (ls *limits) groups() []planner.Group {
	groups := make([]planner.Group, len(ls.all))
	for i, l := range ls.all {
		groups[i] = planner.Group{Limit: l.gpus - l.stopping - roundUp(l.parts), Model: l.model}
	}
	return groups
}

// limitOver finds a limit that has no room for a job to hold so much more of a split GPU, or returns nil.
func (r *Round) limitOver(c *candidate, more event.Milli, model string) *limit {
	for _, g := range r.limits.of(c.Job, c.team) {
		if l := &r.limits.all[g]; l.covers(model) && roundUp(l.parts+more)-roundUp(l.parts) > r.pass.Room(g) {
			return l
		}
	}
	return nil
}

// charge counts that toward its limits.
func (r *Round) charge(c *candidate, more event.Milli, model string) {
	for _, g := range r.limits.of(c.Job, c.team) {
		if l := &r.limits.all[g]; l.covers(model) {
			r.pass.Charge(g, roundUp(l.parts+more)-roundUp(l.parts))
			l.parts += more
		}
	}
}
