package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

var epoch = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

// stopwatch times the solver's decisions, but for those on an unchanged state in which it has next to nothing to do.
type stopwatch struct {
	runner.Core
	revision  uint64
	times     []time.Duration
	displaced int
}

func timeSolver(c *sim.Cluster) *stopwatch {
	w := &stopwatch{Core: c.Core(event.Solver)}
	c.Replace(event.Solver, w)
	runtime.GC()
	return w
}

func (w *stopwatch) Decide(s *state.State, now time.Time) runner.Decision {
	began := time.Now()
	d := w.Core.Decide(s, now)
	if took := time.Since(began); s.Revision != w.revision || took > time.Millisecond {
		w.revision, w.times = s.Revision, append(w.times, took)
	}
	for _, e := range d.Events {
		if _, ok := e.(*event.AttemptDisplaced); ok {
			w.displaced++
		}
	}
	return d
}

func (b *bench) decide() error {
	large, err := decisions(512, 10_000)
	if err != nil {
		return err
	}
	small, err := decisions(51, 1000)
	if err != nil {
		return err
	}
	p99, tenth := percentile(large.times, 99), percentile(small.times, 99)
	b.report(fmt.Sprintf("A decision with 4,096 GPUs busy and 10,000 jobs waiting (%d of them, with %d displacements)", len(large.times), large.displaced),
		"p50 "+ms(percentile(large.times, 50))+", p99 "+ms(p99), "p99 under 50 ms", p99 < 50*time.Millisecond)
	b.report("The same against a tenth the size", fmt.Sprintf("%.1f times %s", float64(p99)/float64(tenth), ms(tenth)), "at most 15 times", p99 <= 15*tenth)
	return nil
}

// decisions fills a cluster with the jobs of 12 teams. Then jobs end and arrive, half of the new ones from four more
// teams, who take back their guarantees.
func decisions(nodes, waiting int) (*stopwatch, error) {
	config := cluster.Config{Nodes: []cluster.Node{{Name: "n", Count: &nodes, GPUs: 8}}}
	for i := range 16 {
		config.Teams = append(config.Teams, cluster.Team{Name: fmt.Sprint("t", i), Quota: cluster.Quota{Guaranteed: nodes / 2}})
	}
	c, err := sim.New(config, epoch)
	random := rand.New(rand.NewPCG(1, 2))
	submit := func(team int) {
		work := time.Duration(1+random.IntN(600)) * time.Minute
		job := api.JobSpec{
			Team: config.Teams[team].Name, GPUs: &[]float64{1, 1, 1, 2, 4, 8, 16}[random.IntN(7)],
			Checkpoint: random.IntN(2) == 0, TimeLimit: api.Duration(2 * work),
		}
		_, refusal := c.Submit(cluster.Admin, job, sim.Program{Work: work, SavesOnNotice: true})
		err = errors.Join(err, refusal)
	}
	for err == nil && len(c.State().Waiting) < waiting {
		for range waiting / 4 {
			submit(random.IntN(12))
		}
		err = errors.Join(err, c.Settle())
	}
	if err != nil {
		return nil, err
	}
	w := timeSolver(c)
	for err == nil && len(w.times) < 1000 {
		submit(random.IntN(12))
		submit(12 + random.IntN(4))
		err = errors.Join(err, c.RunUntil(c.Now().Add(time.Duration(30*512/nodes)*time.Second)))
	}
	return w, err
}

// victims times the longest decision on the way to the gang's start.
func (b *bench) victims() error {
	c, err := sim.New(cluster.Config{
		Nodes: []cluster.Node{{Name: "n", Count: new(500), GPUs: 8}},
		Teams: []cluster.Team{{Name: "borrower"}, {Name: "owner", Quota: cluster.Quota{Guaranteed: 2000}}},
	}, epoch)
	for i := 0; err == nil && i < 4000; i++ {
		if _, err = c.Submit(cluster.Admin, api.JobSpec{Team: "borrower"}, sim.Program{Work: 100 * time.Hour}); err == nil && i%100 == 99 {
			err = c.RunUntil(c.Now().Add(time.Minute)) // so that victims differ in cost
		}
	}
	if err != nil {
		return err
	}
	w := timeSolver(c)
	gang, err := c.Submit(cluster.Admin, api.JobSpec{Team: "owner", GPUs: new(2000.0)}, sim.Program{Work: time.Hour})
	if err == nil {
		err = c.Settle()
	}
	if err != nil || c.State().Running.Find(gang) == nil || w.displaced != 2000 {
		return errors.Join(err, fmt.Errorf("the gang did not start in the place of 2,000 jobs; %d were displaced", w.displaced))
	}
	longest := percentile(w.times, 100)
	b.report("Choosing victims for a gang of 250 nodes among 4,000 one-GPU jobs", ms(longest), "under 100 ms", longest < 100*time.Millisecond)
	return nil
}
