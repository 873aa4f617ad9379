package policy

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/sim"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// checker holds a simulation to what must always be true. It keeps its own books, from the events alone.
type checker struct {
	t       require.TestingT
	cluster *sim.Cluster

	holder   map[string]event.AttemptID // by GPU, until the agent reports the exit
	assigned map[share]bool
	finished map[api.JobID]bool
}

type share struct {
	event.AttemptID
	node string
}

func newChecker(t require.TestingT, cluster *sim.Cluster) *checker {
	return &checker{t: t, cluster: cluster, holder: map[string]event.AttemptID{}, assigned: map[share]bool{}, finished: map[api.JobID]bool{}}
}

func (c *checker) after(e event.Event) {
	switch e := e.(type) {
	case *event.Allocation:
		for _, a := range e.Assignments {
			if key := (share{event.Assigned(a), e.Node}); !c.assigned[key] {
				c.assigned[key] = true
				c.checkStart(a)
			}
		}
	case *event.AttemptExited:
		for _, device := range c.cluster.State().Nodes.Find(e.Node).Devices {
			if c.holder[device.UUID] == e.AttemptID {
				delete(c.holder, device.UUID)
			}
		}
	case *event.AttemptDisplaced:
		c.checkDisplacement(e)
	case *event.JobFinished:
		require.False(c.t, c.finished[e.Job], "job %d finished twice", e.Job)
		c.finished[e.Job] = true
	}
}

func (c *checker) checkStart(a api.Assignment) {
	s := c.cluster.State()
	for _, gpu := range a.GPUs {
		require.NotContains(c.t, c.holder, gpu, "job %d got a GPU that is held", a.Job)
		c.holder[gpu] = event.Assigned(a)
	}
	job := s.Job(a.Job)
	require.False(c.t, s.Pause.Paused && job.Replica == nil || job.EarliestStart.After(c.cluster.Now()), "job %d started too early", a.Job)
	for team := range s.Config.Lineage(job.Team) {
		if team.Limit != nil {
			require.LessOrEqual(c.t, c.held(func(j *state.Job) bool { return c.within(j, team.Name) }), *team.Limit, "team %s is over its limit", team.Name)
		}
	}
	if limit := s.Config.Inherited(job.Team).UserLimit; limit > 0 {
		require.LessOrEqual(c.t, c.held(func(j *state.Job) bool { return j.Team == job.Team && j.User == job.User }), limit, "%s is over their limit", job.User)
	}
}

func (c *checker) within(job *state.Job, name string) bool {
	for team := range c.cluster.State().Config.Lineage(job.Team) {
		if team.Name == name {
			return true
		}
	}
	return false
}

func (c *checker) held(counts func(*state.Job) bool) (gpus int) {
	for _, job := range c.cluster.State().Running {
		for _, member := range job.Attempt.Members {
			if member.Exit == nil && counts(job) {
				gpus += member.GPUs
			}
		}
	}
	return gpus
}

// checkDisplacement wants a beneficiary that waits, with GPUs pinned where the victim is or under a limit that they share.
func (c *checker) checkDisplacement(e *event.AttemptDisplaced) {
	s := c.cluster.State()
	victim, beneficiary := s.Running.Find(e.Job), s.Job(e.For)
	require.True(c.t, victim.Preemptible, "job %d is not preemptible", e.Job)
	require.NotNil(c.t, beneficiary.Reservation, "job %d was displaced for nothing", e.Job)
	near := slices.ContainsFunc(beneficiary.Reservation.Parts, func(p event.Part) bool { return slices.Contains(victim.Attempt.Nodes(), p.Node) })
	for team := range s.Config.Lineage(beneficiary.Team) {
		near = near || c.within(victim, team.Name) && (team.Limit != nil || team.UserLimit > 0)
	}
	require.True(c.t, near || victim.User == beneficiary.User && victim.Kind == api.Interactive, "displacing job %d is of no use to job %d", e.Job, e.For)
	if e.Right == event.Shorter || e.Right == event.Defragment {
		require.True(c.t, victim.Checkpoint && victim.Attempt.Ran(e.Time) >= s.Config.Settings().MinRuntime.Std(), "job %d may not be moved", e.Job)
	}
}

// atRest checks a cluster that has settled: gangs are whole, and a fresh look finds nothing to do.
func (c *checker) atRest() {
	s := c.cluster.State()
	for _, job := range s.Running {
		gpus := 0
		for _, member := range job.Attempt.Members {
			gpus += member.GPUs
			require.False(c.t, member.Exit != nil && member.Exit.Cause() != "" && job.Attempt.Notice == nil, "job %d runs on without a member", job.ID)
		}
		require.Equal(c.t, job.GPUs, gpus, "job %d is not whole", job.ID)
	}
	if len(s.Waiting) > 0 {
		require.True(c.t, policy.Decide(s, c.cluster.Now()).Quiet(), "the solver rests with something left to do, at %s", since(c.cluster.Now()))
	}
}
