package policy

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
)

// sharers is a cluster that lets jobs share, in which the team "owner" is guaranteed one GPU and "guest" none.
type sharers struct {
	*sim.Cluster
	t      *testing.T
	parted []api.JobID
}

func newSharers(t *testing.T, gpus int, enabled bool) *sharers {
	c, err := sim.New(cluster.Config{
		Nodes: []cluster.Node{{Name: "n0", GPUs: gpus}}, Sharing: cluster.Sharing{Enabled: enabled},
		Teams: []cluster.Team{{Name: "owner", Quota: cluster.Quota{Guaranteed: 1}}, {Name: "guest"}},
	}, epoch)
	require.NoError(t, err)
	s, checker := &sharers{Cluster: c, t: t}, newChecker(t, c)
	c.OnEvent = func(e event.Event) {
		checker.after(e)
		if displaced, ok := e.(*event.AttemptDisplaced); ok && displaced.Right == event.Parted {
			s.parted = append(s.parted, displaced.Job)
		}
	}
	return s
}

// workload keeps that much of its speed beside its like.
func workload(utilization int, speed float64) *sim.Workload {
	w := &sim.Workload{Counters: api.Counters{Utilization: utilization, Memory: 8 << 10}}
	w.Beside = map[*sim.Workload]float64{w: speed}
	return w
}

func (s *sharers) submit(spec api.JobSpec, w *sim.Workload, work time.Duration) api.JobID {
	spec.Team, spec.Checkpoint = cmp.Or(spec.Team, "guest"), true
	id, err := s.Submit("ada", spec, sim.Program{Work: work, SavesOnNotice: true, Workload: w})
	require.NoError(s.t, err)
	require.NoError(s.t, s.Settle())
	return id
}

func (s *sharers) run(d time.Duration) {
	require.NoError(s.t, s.RunUntil(s.Now().Add(d)))
	require.NoError(s.t, s.Settle())
}

func (s *sharers) runs(id api.JobID) bool { return s.State().Running.Find(id) != nil }

func TestWhoMayShare(t *testing.T) {
	light := workload(30, 0.9)
	for name, tc := range map[string]struct {
		disabled    bool
		host, guest api.JobSpec
		shares      bool
	}{
		"two light jobs":          {shares: true},
		"the cluster has it off":  {disabled: true},
		"the host refuses":        {host: api.JobSpec{Share: new(false)}},
		"the guest refuses":       {guest: api.JobSpec{Share: new(false)}},
		"memory does not fit":     {guest: api.JobSpec{Counters: api.Counters{Utilization: 30, Memory: 70 << 10}}},
		"both are busy":           {host: api.JobSpec{Counters: api.Counters{Utilization: 90, Memory: 1}}, guest: api.JobSpec{Counters: api.Counters{Utilization: 90, Memory: 1}}},
		"a notebook":              {host: api.JobSpec{Kind: api.Interactive}},
		"a time limit is at risk": {guest: api.JobSpec{TimeLimit: api.Duration(time.Minute)}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSharers(t, 1, !tc.disabled)
			tc.host.Team = "owner"
			tc.host.Counters, tc.guest.Counters = cmp.Or(tc.host.Counters, light.Counters), cmp.Or(tc.guest.Counters, light.Counters)
			s.submit(tc.host, light, time.Hour)
			require.Equal(t, tc.shares, s.runs(s.submit(tc.guest, light, time.Hour)))
		})
	}
}

func TestAFreeGPUIsNeverShared(t *testing.T) {
	s, light := newSharers(t, 2, true), workload(30, 0.9)
	for range 2 {
		id := s.submit(api.JobSpec{Counters: light.Counters}, light, time.Hour)
		require.Nil(t, s.State().Partner(s.State().Job(id)))
	}
}

func TestThreeBadWindowsPartAPairForGood(t *testing.T) {
	s, deceptive := newSharers(t, 1, true), workload(30, 0.55)
	owner := s.submit(api.JobSpec{Team: "owner", Counters: deceptive.Counters}, deceptive, 24*time.Hour)
	borrower := s.submit(api.JobSpec{Counters: deceptive.Counters}, deceptive, time.Hour)

	s.run(3*time.Minute - time.Second)
	require.Equal(t, 550, s.State().Job(owner).Attempt.Sharing.Permille)
	require.Empty(t, s.parted)
	s.run(time.Second)
	require.Equal(t, []api.JobID{borrower}, s.parted)

	another := s.submit(api.JobSpec{Counters: deceptive.Counters}, deceptive, time.Hour)
	s.run(time.Hour)
	require.False(t, s.runs(borrower) || s.runs(another), "the cluster has learnt that these do not go together")
	require.Equal(t, 1, s.State().Job(owner).Attempts)
}

func TestLikeJobsShareOnceOneIsMeasured(t *testing.T) {
	s, light := newSharers(t, 1, true), workload(30, 0.9)
	first := s.submit(api.JobSpec{Name: "sweep", Team: "owner"}, light, 24*time.Hour)
	stranger, like := s.submit(api.JobSpec{Name: "other"}, light, time.Hour), s.submit(api.JobSpec{Name: "sweep"}, light, time.Hour)
	require.False(t, s.runs(like))

	s.run(time.Minute)
	require.Equal(t, light.Counters, s.State().Job(first).Counters)
	require.True(t, s.runs(like))
	require.False(t, s.runs(stranger))
}

func TestAJobThatFailsBesideAnotherRunsAgainAlone(t *testing.T) {
	s, clashing := newSharers(t, 1, true), workload(30, 0)
	s.submit(api.JobSpec{Team: "owner", Counters: clashing.Counters}, clashing, time.Hour)
	id := s.submit(api.JobSpec{Counters: clashing.Counters}, clashing, time.Hour)
	s.run(61 * time.Minute)
	require.Equal(t, 2, s.State().Running.Find(id).Attempts)
}

func TestAPairSpreadsOntoAFreedGPU(t *testing.T) {
	s, w := newSharers(t, 2, true), workload(40, 0.75)
	s.submit(api.JobSpec{Share: new(false)}, w, 6*time.Hour)
	host, guest := s.submit(api.JobSpec{Team: "owner", Counters: w.Counters}, w, 99*time.Hour), s.submit(api.JobSpec{Counters: w.Counters}, w, 99*time.Hour)
	require.NotNil(t, s.State().Partner(s.State().Job(host)))
	s.run(7 * time.Hour)
	require.Equal(t, []api.JobID{guest}, s.parted)
	require.True(t, s.runs(guest))
}

func TestTheFloorRisesAsAssuranceFalls(t *testing.T) {
	s, w := newSharers(t, 1, true), workload(45, 0.9)
	host := s.submit(api.JobSpec{Counters: w.Counters}, w, 24*time.Hour)
	floor := func(other api.JobID) int {
		return rules.Floor(s.State(), s.State().Job(host), s.State().Job(other), s.Now())
	}
	starved := s.submit(api.JobSpec{Team: "owner", GPUModels: []string{"absent"}}, w, time.Hour)
	require.Equal(t, 700, floor(starved))
	s.run(30 * time.Minute)
	require.Equal(t, 850, floor(starved))
	require.False(t, s.runs(s.submit(api.JobSpec{Team: "owner", Tier: new(api.Opportunistic), Counters: w.Counters}, w, time.Hour)))
	require.True(t, s.runs(s.submit(api.JobSpec{Counters: w.Counters}, w, time.Hour)))
}
