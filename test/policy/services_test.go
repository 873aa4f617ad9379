package policy

import (
	"cmp"
	"time"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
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
