package occupancy

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// on finds a job's open stretch, if that has the same one GPU as another.
func (p *Past) on(other stretch, job api.JobID) *stretch {
	if open := p.Open[job]; len(open) == 1 && open[0].Node == other.Node && slices.Equal(open[0].GPUs, other.GPUs) {
		return &open[0]
	}
	return nil
}

// makeRoom says where a slice is drawn among the others of its GPU. If no gap is wide enough, they close up.
func (p *Past) makeRoom(slice stretch, e *event.Allocation) event.Milli {
	var others []*stretch
	for _, a := range e.Assignments {
		if other := p.on(slice, a.Job); other != nil {
			others = append(others, other)
		}
	}
	slices.SortFunc(others, func(a, b *stretch) int { return cmp.Compare(a.Offset, b.Offset) })
	var offset event.Milli
	for _, other := range others {
		if other.Offset < offset+slice.Part {
			offset = max(offset, other.Offset+other.Part)
		}
	}
	if offset+slice.Part <= event.Whole {
		return offset
	}
	offset = 0
	for _, other := range others {
		if other.Offset != offset {
			p.cut(other, e.Time)
		}
		other.Offset, offset = offset, offset+other.Part
	}
	return min(offset, event.Whole-slice.Part)
}

// join draws a guest over half of its host's GPU.
func (p *Past) join(guest *stretch, host api.JobID) {
	if t := p.on(*guest, host); t != nil {
		t.Hosts, guest.Guest, guest.Offset, guest.Part = guest.Job, true, event.Whole/2, event.Whole/2
	}
}

// leave gives the whole GPU to the guest of a host that has ended.
func (p *Past) leave(host stretch, at time.Time) {
	if guest := p.on(host, host.Hosts); guest != nil && guest.Guest {
		p.cut(guest, at)
		guest.Guest, guest.Offset, guest.Part = false, 0, 0
	}
}
