package sim_test

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/chargeback/ledger"
)

// bills is chargeback's fold, with its snapshot in place of a database. Times are in milliseconds of a thousandth of a GPU.
type bills struct {
	Tally ledger.Tally
	Jobs  map[api.JobID]bill
	Kinds map[ledger.Kind]int64
}

type bill struct{ Billed, Credited int64 }

func newBills() runner.Core {
	return &bills{Jobs: map[api.JobID]bill{}, Kinds: map[ledger.Kind]int64{}}
}

func (b *bills) Decide(*state.State, time.Time) runner.Decision { return runner.Decision{} }
func (b *bills) Memory() any                                    { return b }
func (b *bills) Fold(s *state.State, e event.Event)             { b.add(b.Tally.Fold(s, e)) }

func (b *bills) add(entries []ledger.Entry) {
	for _, e := range entries {
		job := b.Jobs[e.Job]
		switch b.Kinds[e.Kind] += e.Time; e.Kind {
		case ledger.Billed:
			job.Billed += e.Time
		case ledger.Credited:
			job.Credited += e.Time
		}
		b.Jobs[e.Job] = job
	}
}

// due is the least and the most that a job may be charged.
type due struct{ least, most bill }

// add counts a run as its nodes knew it. Of a node that was given up on, the control plane cannot know how long the
// run went on, so that has only bounds. Both are zero for what is paid, unless the job's end was its own doing.
func (d *due) add(run sim.Run, end conclusion) {
	var least, most int64
	for _, m := range run.Members {
		least += int64(event.Wholes(m.GPUs)) * run.End.Sub(m.Start).Milliseconds()
	}
	if most = least; end.unheard {
		least, most = 0, end.longest()
	}
	if end.credited {
		d.least.Credited, d.most.Credited = d.least.Credited+least, d.most.Credited+most
	} else {
		d.least.Billed, d.most.Billed = d.least.Billed+least, d.most.Billed+most
	}
}

// checkBills holds each job's bill against how long its programs truly ran, to the millisecond. If the server's clock has
// jumped, the log does not tell that, and no job may be charged for much more than the time that it was placed.
func (c *checker) checkBills() {
	b, s := newBills().(*bills), &state.State{}
	for _, e := range c.plane.Log() {
		b.Fold(s, e)
		s.Apply(e)
	}
	b.add(b.Tally.Pending(s, c.plane.Cluster.Now()))
	for id := range c.programs {
		var want due
		for _, run := range c.runs {
			if run.Job == id {
				want.add(run, c.concluded[event.AttemptID{Job: id, Attempt: run.Attempt}])
			}
		}
		switch got := b.Jobs[id]; {
		case c.skewed:
			require.LessOrEqual(c.t, got.Billed+got.Credited, c.mostConceivable(id), "job %d", id)
		case got.Billed < want.least.Billed, got.Billed > want.most.Billed, got.Credited < want.least.Credited, got.Credited > want.most.Credited:
			c.t.Fatalf("job %d is charged %+v; want %+v", id, got, want)
		}
	}
	if !c.skewed {
		require.LessOrEqual(c.t, b.Kinds[ledger.Billed]+b.Kinds[ledger.Credited]+b.Kinds[ledger.Down], b.Kinds[ledger.Capacity])
	}
}

func (c *checker) mostConceivable(id api.JobID) (most int64) {
	for attempt, end := range c.concluded {
		if attempt.Job == id {
			end.lasted += 2 * time.Minute
			most += end.longest()
		}
	}
	return most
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
