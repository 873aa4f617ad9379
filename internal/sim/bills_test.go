package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/ledger"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// bills is chargeback's fold, with its snapshot in place of a database.
type bills struct {
	Tally ledger.Tally
	Jobs  map[api.JobID]int64 // in milliseconds of a thousandth of a GPU, billed or credited
}

func newBills() runner.Core { return &bills{Jobs: map[api.JobID]int64{}} }

func (b *bills) Decide(*state.State, time.Time) runner.Decision { return runner.Decision{} }
func (b *bills) Memory() any                                    { return b }
func (b *bills) Fold(s *state.State, e event.Event)             { b.add(b.Tally.Fold(s, e)) }

func (b *bills) add(entries []ledger.Entry) {
	for _, e := range entries {
		if e.Job != 0 && (e.Kind == ledger.Billed || e.Kind == ledger.Credited) {
			b.Jobs[e.Job] += e.Time
		}
	}
}

// checkBills wants each job charged for the time that the log shows it holding its GPUs. Where the log's times jump,
// that is not known to the second, and the charge must be no more than the job could truly have held.
func checkBills(t *testing.T, log []event.Event, end time.Time) {
	b, s, held, most := newBills().(*bills), &state.State{}, map[api.JobID]int64{}, map[api.JobID]int64{}
	clock, steady := epoch, true
	for _, e := range log {
		at := e.Head().Time
		steady = steady && !at.After(end) && clock.Sub(at) <= time.Minute
		if at.After(clock) {
			for _, job := range s.Running {
				for _, member := range job.Attempt.Members {
					if member.Exit == nil {
						held[job.ID] += int64(member.Held) * at.Sub(clock).Milliseconds()
					}
				}
			}
			clock = at
		}
		if finished, ok := e.(*event.JobFinished); ok {
			job := s.Job(finished.Job)
			most[job.ID] = int64(event.Wholes(job.GPUs)) * (at.Sub(job.Submitted) + 2*time.Minute).Milliseconds()
		}
		b.Fold(s, e)
		s.Apply(e)
	}
	b.add(b.Tally.Pending(s, end))
	for id := range most {
		if steady {
			require.Equal(t, held[id], b.Jobs[id], "the bill of job %d", id)
		}
		require.LessOrEqual(t, b.Jobs[id], most[id], "the bill of job %d", id)
	}
}

// compareViews wants every copy's state and memory, bills included, to equal those of a fresh replay.
func (w *world) compareViews() {
	replayed := map[event.Writer]string{}
	for _, p := range w.processes {
		p.Read(0)
		lived, err := p.Snapshot()
		require.NoError(w.t, err)
		if replayed[p.Name] == "" {
			require.NoError(w.t, p.Start(nil))
			fresh, err := p.Snapshot()
			require.NoError(w.t, err)
			replayed[p.Name] = string(fresh)
		}
		if replayed[p.Name] != string(lived) {
			require.JSONEq(w.t, replayed[p.Name], string(lived), "the view of %s", p.Name)
		}
	}
}
