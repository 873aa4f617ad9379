package sim_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/op"
)

var seeds = flag.Uint64("seeds", 200, "how many clusters to put through faults")

const (
	step        = eventlog.HeartbeatInterval
	turmoil     = 5 * time.Minute
	recovery    = time.Hour // the most that a cluster may take to finish its jobs after that
	nodeTimeout = 50 * time.Second
)

var (
	epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	nodes = []string{"n0", "n1", "n2"}
)

// TestFaults names each run by its seed, which reproduces it: -run TestFaults/^17$ with -seeds above that.
func TestFaults(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			for w.troubled = true; w.now().Before(epoch.Add(turmoil)); w.step() {
				w.work()
				w.inject()
			}
			for w.heal(); !w.atRest(); w.step() {
				require.True(t, w.now().Before(epoch.Add(turmoil+recovery)), "the cluster does not converge")
			}
			w.checker.finish()
			w.compareViews()
		})
	}
}

type world struct {
	*rand.Rand
	*sim.Plane
	t                *testing.T
	checker          *checker
	troubled         bool
	cutsNodes        bool // if not, nothing but the control plane fails
	movesServerClock bool // if not, bills must be exact
	processes        []*process
	inFlight         []flight
	snapshots        map[event.Writer][]byte
	mends            []mend
	// allJumped says that every clock is wrong alike, which a process that starts then cannot know.
	jumped, allJumped bool
}

type process struct {
	*sim.Copy
	resumes, restarts, lagsUntil, rejoins time.Time
}

// flight is an append that arrives late.
type flight struct {
	sim.Proposal
	arrives time.Time
}

func newWorld(t *testing.T, seed uint64) *world {
	config := cluster.Config{
		Nodes: []cluster.Node{{Name: "n", Count: new(len(nodes)), GPUs: 2}},
		Teams: []cluster.Team{{Name: "a", Quota: cluster.Quota{Guaranteed: 4}}, {Name: "b", Quota: cluster.Quota{Guaranteed: 2}}},
		Scheduling: cluster.Scheduling{
			NodeTimeout: api.Duration(nodeTimeout), KillTimeout: api.Duration(10 * time.Second), MinRuntime: api.Duration(10 * time.Second),
		},
	}
	plane, err := sim.NewPlane(config, epoch)
	require.NoError(t, err)
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), Plane: plane, t: t, cutsNodes: seed%2 == 1, movesServerClock: seed%3 == 0, snapshots: map[event.Writer][]byte{}}
	w.checker = newChecker(t, plane)
	w.Add(event.Chargeback, newBills)
	for _, c := range w.Copies {
		w.processes = append(w.processes, &process{Copy: c})
	}
	w.step()
	return w
}

func (w *world) now() time.Time { return w.Cluster.Now() }

func (w *world) chance(p float64) bool { return w.troubled && w.Float64() < p }

func (w *world) seconds(least, most int) time.Duration {
	return time.Duration(least+w.IntN(most-least+1)) * time.Second
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) work() {
	if w.chance(0.01) {
		_, _ = sim.Publish(w.Plane, cluster.Admin, op.Cancel, api.Cancel{Job: api.JobID(1 + w.IntN(10))})
	}
	if !w.chance(0.09) {
		return
	}
	job := api.JobSpec{
		Command: []string{"job"}, Team: pick(w, "a", "b"), GPUs: new(pick[float64](w, 1, 1, 2, 4)), Checkpoint: w.chance(0.5),
		Grace: new(api.Duration(10 * time.Second)), TimeLimit: api.Duration(pick(w, 0, time.Minute, 10*time.Minute)),
	}
	program := sim.Program{Work: w.seconds(5, 100), StopDelay: w.seconds(0, 15), SavesOnNotice: job.Checkpoint}
	if w.chance(0.2) {
		program.ExitCode, job.Retries = 1, w.IntN(2)
	}
	if request, err := w.Submit("ada", job, program); err == nil {
		w.checker.acknowledged[request] = program
	}
}

// step lets everyone act a few times, in any order.
func (w *world) step() {
	w.mend(w.now())
	for round := range 2 {
		w.inFlight = slices.DeleteFunc(w.inFlight, func(f flight) bool {
			if f.arrives.After(w.now()) {
				return false
			}
			w.expect(w.Append(f.Proposal))
			return true
		})
		for _, i := range w.Perm(len(nodes) + len(w.processes)) {
			if i >= len(nodes) {
				w.run(w.processes[i-len(nodes)], round == 0)
			} else if !w.chance(0.1) {
				w.expect(w.Report(nodes[i]))
			}
		}
		require.NoError(w.t, w.Cluster.Settle())
	}
	require.NoError(w.t, w.Cluster.RunUntil(w.now().Add(step)))
}

func (w *world) run(p *process, observes bool) {
	if !p.Alive() && p.Connected() && !w.allJumped && !p.restarts.After(w.now()) {
		w.restart(p)
	}
	if !p.Alive() || p.resumes.After(w.now()) {
		return
	}
	if observes {
		if w.chance(0.5) { // a timer gets in before the news
			w.decide(p)
		}
		if !p.Alive() || p.resumes.After(w.now()) {
			return
		}
		p.Observe()
	}
	if p.lagsUntil.After(w.now()) {
		p.Read(w.IntN(20))
	} else {
		p.Read(0)
	}
	w.decide(p)
}

// decide may lose the process at each point of an append.
func (w *world) decide(p *process) {
	proposal := p.Decide()
	switch {
	case len(proposal.Events) == 0:
	case p.CutOff: // it is lost, or waits in a buffer for the connection to come back
		if w.chance(0.2) {
			w.inFlight = append(w.inFlight, flight{proposal, p.rejoins.Add(w.seconds(0, 4))})
		}
	case w.chance(0.02): // before
		w.kill(p)
	case w.chance(0.025): // during
		w.inFlight = append(w.inFlight, flight{proposal, w.now().Add(w.seconds(0, 10))})
		w.kill(p)
	case w.chance(0.03): // paused with its decision made
		p.resumes = w.now().Add(w.seconds(4, 90))
		w.inFlight = append(w.inFlight, flight{proposal, p.resumes})
	default:
		if w.expect(w.Append(proposal)); w.chance(0.02) { // after
			w.kill(p)
		}
	}
}

func (w *world) expect(err error) {
	if err != nil && !errors.Is(err, eventlog.ErrFenced) && !errors.Is(err, sim.ErrRefused) {
		w.t.Fatal(err)
	}
}

func (w *world) atRest() bool {
	s := w.Cluster.State()
	for _, node := range s.Nodes {
		if len(node.Holds) > 0 || node.State != api.NodeReady {
			return false
		}
	}
	return len(w.checker.acknowledged)+len(s.Waiting)+len(s.Running)+len(w.inFlight) == 0
}
