package whatif

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/instant"
	"github.com/allotproject/allot/pkg/wire/op"
)

// Service is an inference service, and what it wanted over time, whether or not it got that.
type Service struct {
	Spec api.ServiceSpec
	// Wanted is in GPUs, since the size of a replica can change.
	Wanted []Level
}

// Level holds from a time until the next.
type Level struct {
	From time.Time
	GPUs float64
}

// observe takes what a service wants from now on, in place of what was expected.
func (v *Service) observe(live *state.Service, now time.Time) {
	v.Spec = api.ServiceSpec{
		Name: live.Name, Team: live.Team, Replica: api.Replica{GPUs: live.GPUs, GPUModels: live.GPUModels, Grace: live.Grace},
		WarmUp: new(api.Duration(live.Warming())), Drain: live.Drain, ReadyTimeout: live.ReadyTimeout,
		MaxPerNode: live.MaxPerNode, DedicatedNodes: live.DedicatedNodes,
	}
	for _, level := range rules.Curve(live, now) {
		v.want(level.From, float64(level.Replicas)**live.GPUs)
	}
}

func (v *Service) want(from time.Time, gpus float64) {
	v.Wanted = v.Wanted[:sort.Search(len(v.Wanted), func(i int) bool { return !v.Wanted[i].From.Before(from) })]
	if len(v.Wanted) == 0 || v.Wanted[len(v.Wanted)-1].GPUs != gpus {
		v.Wanted = append(v.Wanted, Level{from, gpus})
	}
}

func (v Service) times(factor float64) Service {
	v.Wanted = slices.Clone(v.Wanted)
	for i := range v.Wanted {
		v.Wanted[i].GPUs *= factor
	}
	return v
}

// curve is the replicas wanted in a period, beginning with those at its start.
func (v Service) curve(p Period) []api.Level {
	curve := []api.Level{{From: p.From}}
	for _, level := range v.Wanted {
		replicas := int(math.Ceil(level.GPUs / *v.Spec.GPUs - 1e-9))
		if !level.From.After(p.From) {
			curve[0].Replicas = replicas
		} else if level.From.Before(p.To) {
			curve = append(curve, api.Level{From: level.From, Replicas: replicas})
		}
	}
	return curve
}

// peak is the most replicas wanted in a period, and the part of it from the first that is wanted to the last.
func (v Service) peak(p Period) (replicas int, active Period) {
	until := p.To
	for _, level := range slices.Backward(v.curve(p)) {
		if level.Replicas > 0 {
			replicas, active = max(replicas, level.Replicas), Period{level.From, instant.Latest(active.To, until)}
		}
		until = level.From
	}
	return replicas, active
}

// serve runs the services until the period's end. The solver sees about a day of their curves, as it does when live.
func (w World) serve(c *sim.Cluster) error {
	const renewal, foresight = 6 * time.Hour, 30 * time.Hour
	if len(w.Services) == 0 {
		return nil
	}
	curves := sim.Curves{}
	c.Foresee(curves)
	for t := w.From; t.Before(w.To); t = t.Add(renewal) {
		c.At(t, func() {
			for _, v := range w.Services {
				curves[v.Spec.Name] = v.curve(Period{t, t.Add(foresight)}.within(w.Period))
			}
			c.Wake(event.Forecaster)
		})
	}
	for _, v := range w.Services {
		if err := w.apply(c, v); err != nil {
			return fmt.Errorf("service %s: %w", v.Spec.Name, err)
		}
	}
	return nil
}

func (w World) apply(c *sim.Cluster, v Service) error {
	spec := v.Spec
	peak, active := v.peak(w.Period)
	if peak == 0 {
		return nil
	}
	spec.Min, spec.Max = new(0), peak
	spec.DedicatedNodes = slices.DeleteFunc(slices.Clone(spec.DedicatedNodes), func(name string) bool {
		return c.State().Nodes.Find(name) == nil
	})
	c.At(active.To, func() { // deleting it also frees its dedicated nodes, and cannot be refused
		_, _ = sim.Request(c, cluster.Admin, op.DeleteService, api.ServiceName{Name: spec.Name})
	})
	return c.Serve(cluster.Admin, spec, sim.Program{WarmUp: spec.WarmUp.Std()})
}
