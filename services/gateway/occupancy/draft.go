package occupancy

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/services/solver/schedule"
)

// Draft is all that a grid needs of the state, so that it can be finished at leisure.
type Draft struct {
	from, now, to time.Time
	nodes         []api.Band // one for each
	stretches     []stretch
	// These have their nodes and times, but not yet their GPUs.
	promises []promise
	outlook  *schedule.Outlook
	waiting  map[api.JobID]stretch
}

type promise struct {
	stretch
	count int
}

// Draft checks a request, and gathers what it needs.
func (p *Past) Draft(s *state.State, request api.GridRequest, now time.Time) (*Draft, error) {
	past := cmp.Or(request.Past.Std(), suitable(now.Sub(cmp.Or(p.Began, now))))
	ahead := cmp.Or(request.Ahead.Std(), past)
	if min(past, ahead) < time.Second || max(past, ahead) > MaxSpan {
		return nil, document.Invalid("past or ahead", "want from 1s to %s", api.Duration(MaxSpan))
	}
	d := &Draft{from: now.Add(-past), now: now, to: now.Add(ahead), waiting: map[api.JobID]stretch{}}
	for _, node := range s.Nodes {
		if len(node.Devices) > 0 && state.CompareNames(node.Name, request.First) >= 0 && (request.Last == "" || state.CompareNames(node.Name, request.Last) <= 0) {
			d.nodes = append(d.nodes, bandOf(node))
		}
	}
	if p.Revision != s.Revision && p.Open != nil {
		p.judge(s)
	}
	first := sort.Search(len(p.Ended), func(i int) bool { return p.Ended[i].To > d.from.UnixMilli() })
	d.stretches = slices.Clone(p.Ended[first:])
	for _, job := range s.Running {
		for _, t := range p.Open[job.ID] {
			if t.To = now.UnixMilli(); !job.Attempt.Ending() {
				t.To += rules.Remaining(job, now).Milliseconds()
			}
			d.stretches = append(d.stretches, t)
		}
	}
	for _, job := range s.Waiting {
		d.waiting[job.ID] = stretch{Job: job.ID, Name: job.Name, Team: job.Team}
	}
	d.outlook = schedule.NewOutlookOver(s, now, ahead)
	d.addFixed(s)
	return d, nil
}

// suitable is a span that a cluster of some age mostly fills.
func suitable(age time.Duration) time.Duration {
	for _, span := range []time.Duration{2 * time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 4 * time.Hour} {
		if age < 2*span {
			return span
		}
	}
	return 12 * time.Hour
}

func bandOf(node *state.Node) api.Band {
	band := api.Band{First: node.Name, Last: node.Name, Nodes: 1, GPUs: len(node.Devices)}
	for i, device := range node.Devices {
		if node.State != api.NodeReady || node.WhyWithheld(device.UUID) != "" {
			band.Closed = append(band.Closed, i)
		}
	}
	return band
}

// addFixed adds the maintenance windows, and the places of the services' future replicas.
func (d *Draft) addFixed(s *state.State) {
	for _, w := range s.Windows {
		for _, name := range w.Nodes {
			if node := s.Nodes.Find(name); node != nil {
				t := stretch{Node: name, Name: w.Reason, Use: api.UseMaintenance, From: w.From.UnixMilli(), To: w.Until.UnixMilli()}
				d.promises = append(d.promises, promise{t, len(node.Devices)})
			}
		}
	}
	for _, v := range s.Services {
		for _, place := range v.Places {
			t := stretch{Node: place.Node, Name: v.Name, Team: v.Team, Use: api.UseReserved, To: place.Until.UnixMilli()}
			t.From = max(d.now.UnixMilli(), place.From.UnixMilli())
			d.promises = append(d.promises, promise{t, v.Latest.Terms.GPUs})
		}
	}
}

// plan gives each promise the GPUs of its node that are free when it begins or, failing those, soonest.
func (d *Draft) plan(rows map[string]int) {
	for _, prospect := range d.outlook.Prospects() {
		t, waits := d.waiting[prospect.Job]
		if t.Use, t.From, t.To = api.UsePlanned, prospect.From.UnixMilli(), prospect.To.UnixMilli(); prospect.Reserved {
			t.Use = api.UseReserved
		}
		for _, part := range prospect.Parts {
			if t.Node = part.Node; waits {
				d.promises = append(d.promises, promise{t, part.GPUs})
			}
		}
	}
	free := make([][]int64, len(d.nodes)) // from when each GPU is
	for i, node := range d.nodes {
		free[i] = make([]int64, node.GPUs)
		for _, gpu := range node.Closed {
			free[i][gpu] = d.to.UnixMilli()
		}
	}
	hold := func(t stretch) {
		for _, gpu := range t.GPUs {
			if row, shown := rows[t.Node]; shown && gpu < len(free[row]) {
				free[row][gpu] = max(free[row][gpu], t.To)
			}
		}
	}
	for _, t := range d.stretches {
		hold(t)
	}
	slices.SortStableFunc(d.promises, func(a, b promise) int { return cmp.Or(cmp.Compare(a.From, b.From), b.count-a.count) })
	for _, p := range d.promises {
		if row, shown := rows[p.Node]; shown {
			p.GPUs = soonest(free[row], p.From, p.count)
			hold(p.stretch)
			d.stretches = append(d.stretches, p.stretch)
		}
	}
}

func soonest(free []int64, from int64, count int) []int {
	gpus := make([]int, len(free))
	for i := range gpus {
		gpus[i] = i
	}
	slices.SortStableFunc(gpus, func(a, b int) int { return cmp.Compare(max(from, free[a]), max(from, free[b])) })
	return slices.Sorted(slices.Values(gpus[:min(count, len(gpus))]))
}
