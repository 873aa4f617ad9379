package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/sim"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// serviceLine is a service, the replicas that it needs in each hour from now, and how they behave.
type serviceLine struct {
	api.ServiceSpec
	Hourly    []int        `json:"hourly"`
	WarmsIn   api.Duration `json:"warms_in"`
	CrashesIn api.Duration `json:"crashes_in"`
}

func (s *scenario) serve(line serviceLine) {
	if err := s.Serve(cluster.Admin, line.ServiceSpec, sim.Program{WarmUp: cmp.Or(line.WarmsIn.Std(), time.Minute), Work: line.CrashesIn.Std(), ExitCode: 1}); err != nil {
		s.say("%s is rejected: %v", line.Name, err)
	}
	if line.Hourly != nil {
		s.curves[line.Name] = nil
	}
	for hour, replicas := range line.Hourly {
		s.curves[line.Name] = append(s.curves[line.Name], api.Level{From: s.Now().Add(time.Duration(hour) * time.Hour), Replicas: replicas})
	}
}

type curves map[string][]api.Level

// forecasts is the real forecaster for jobs, and the scenario's own curves for services.
type forecasts struct {
	runner.Core
	curves curves
}

func (f forecasts) Fold(s *state.State, e event.Event) { f.Core.(runner.Folder).Fold(s, e) }
func (f forecasts) Memory() any                        { return nil }

func (f forecasts) Decide(s *state.State, now time.Time) runner.Decision {
	d := f.Core.Decide(s, now)
	d.Events = slices.DeleteFunc(d.Events, func(e event.Event) bool {
		_, isCurve := e.(*event.ServiceForecast)
		return isCurve
	})
	for _, v := range s.Services {
		if !slices.Equal(v.Curve, f.curves[v.Name]) {
			d.Add(&event.ServiceForecast{Service: v.Name, Curve: f.curves[v.Name]})
		}
	}
	return d
}
