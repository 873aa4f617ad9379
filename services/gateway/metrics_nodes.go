package gateway

import (
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/monitor"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

var (
	nodesGauge      = monitor.NewGauge("allot_nodes", "Nodes that have registered.", "state")
	gpusGauge       = monitor.NewGauge("allot_gpus", "GPUs of the nodes that are ready or unreachable, withheld or not.", "model")
	allocatedGauge  = monitor.NewGauge("allot_gpus_allocated", "How much of them is given out.", "model")
	withheldGauge   = monitor.NewGauge("allot_gpus_withheld", "Those that take no new work.", "model", "reason")
	measuredGauge   = monitor.NewGauge("allot_gpus_measured", "Those that have a job, and say how busy they are.", "model")
	productiveGauge = monitor.NewGauge("allot_gpus_productive", "The sum of the measured GPUs' utilization, each from 0 to 1.", "model")
)

// Why a GPU is withheld.
const (
	faulty   = "fault"  // of its hardware
	stuck    = "stuck"  // a job on it would not die
	declined = "agent"  // for another cause, such as a stranger's process or a failed check
	cordoned = "cordon" // or drained, or in maintenance
)

// fleet sums up the GPUs of one model.
type fleet struct {
	gpus, measured, productive float64
	allocated                  event.Milli
	withheld                   map[string]float64
}

func scrapeNodes(scrape monitor.Scrape, s *state.State, telemetry map[string]eventlog.Telemetry) {
	nodes := map[api.NodeState]float64{api.NodeReady: 0, api.NodeUnreachable: 0, api.NodeLost: 0, api.NodeLeft: 0}
	fleets := map[string]*fleet{}
	for _, node := range s.Nodes {
		if nodes[node.State]++; !node.Present() {
			continue
		}
		for _, device := range node.Devices {
			if fleets[device.Model] == nil {
				fleets[device.Model] = &fleet{withheld: map[string]float64{faulty: 0, stuck: 0, declined: 0, cordoned: 0}}
			}
			fleets[device.Model].add(node, device, telemetry[node.Name].GPUs[device.UUID])
		}
	}
	for state, count := range nodes {
		scrape.Set(nodesGauge, count, string(state))
	}
	for model, f := range fleets {
		scrape.Set(gpusGauge, f.gpus, model)
		scrape.Set(allocatedGauge, f.allocated.GPUs(), model)
		for reason, gpus := range f.withheld {
			scrape.Set(withheldGauge, gpus, model, reason)
		}
		if f.measured > 0 {
			scrape.Set(measuredGauge, f.measured, model)
			scrape.Set(productiveGauge, f.productive, model)
		}
	}
}

func (f *fleet) add(node *state.Node, device event.Device, usage api.GPUUsage) {
	held := givenOut(node, device.UUID)
	f.gpus, f.allocated = f.gpus+1, f.allocated+held
	if held > 0 && usage.Utilization != nil && node.State == api.NodeReady {
		f.measured, f.productive = f.measured+1, f.productive+float64(*usage.Utilization)/100
	}
	switch {
	case device.Faulty:
		f.withheld[faulty]++
	case node.StuckOn(device.UUID) != nil:
		f.withheld[stuck]++
	case device.Withheld != "":
		f.withheld[declined]++
	case node.Closure(device.UUID) != nil:
		f.withheld[cordoned]++
	}
}
