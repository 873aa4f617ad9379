package measure

import (
	"cmp"
	"math"
	"time"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/measure/counters"
)

// mean is that of a rate, over the time for which it is known. It stands in for the samples that lack the rate.
type mean struct{ sum, seconds float64 }

func (m *mean) add(rate counters.Rate, d time.Duration) {
	if rate.Known {
		m.sum, m.seconds = m.sum+rate.PerSecond*d.Seconds(), m.seconds+d.Seconds()
	}
}

func (m mean) times(factor float64) *int64 {
	if m.seconds == 0 {
		return nil
	}
	return new(int64(math.Round(m.sum / m.seconds * factor)))
}

// amount is what the rate comes to in a time, and ms the part of that time which a share is.
func (m mean) amount(d time.Duration) *int64 { return m.times(d.Seconds()) }
func (m mean) ms(d time.Duration) *int64     { return m.times(float64(d.Milliseconds())) }

type phase struct {
	samples                                        int
	time                                           time.Duration
	busy, cpus, thread, cpuStall, ioStall, blocked mean
	read, written, reads, readMS                   mean
	links                                          map[counters.Link]mean
}

func (p *phase) add(s Sample, busiest int, d time.Duration) {
	p.samples, p.time = p.samples+1, p.time+d
	p.busy.add(counters.PerSecond(float64(busiest)/100), d)
	p.cpus.add(s.CPUs, d)
	p.thread.add(s.Thread, d)
	p.cpuStall.add(s.CPUStall, d)
	p.ioStall.add(s.IOStall, d)
	p.blocked.add(s.Blocked, d)
	p.read.add(s.Read, d)
	p.written.add(s.Written, d)
	p.reads.add(s.Reads, d)
	p.readMS.add(s.ReadMS, d)
	if p.links == nil {
		p.links = map[counters.Link]mean{}
	}
	for link, rate := range s.Links {
		bytes := p.links[link]
		bytes.add(rate, d)
		p.links[link] = bytes
	}
}

func (p *phase) sum(link counters.Link) event.Phase {
	if p.samples == 0 {
		return event.Phase{}
	}
	d := p.time
	return event.Phase{
		Samples: p.samples, MS: d.Milliseconds(), BusyMS: *p.busy.ms(d),
		CPUMS: p.cpus.ms(d), ThreadMS: p.thread.ms(d), CPUStallMS: p.cpuStall.ms(d), IOStallMS: larger(p.ioStall.ms(d), p.blocked.ms(d)),
		ReadBytes: p.read.amount(d), WrittenBytes: p.written.amount(d),
		Reads: p.reads.amount(d), ReadMS: p.readMS.amount(d), NetworkBytes: p.links[link].amount(d),
	}
}

func larger(a, b *int64) *int64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

// busiestLink is the fullest over all phases or, where no speed is known, the one that carried the most.
func busiestLink(phases ...*phase) (busiest counters.Link) {
	bytes := map[counters.Link]float64{}
	for _, p := range phases {
		for link, carried := range p.links {
			bytes[link] += carried.sum
		}
	}
	load := func(link counters.Link) float64 {
		if link.Speed == 0 {
			return 0
		}
		return bytes[link] / float64(link.Speed)
	}
	for link := range bytes {
		if cmp.Or(cmp.Compare(load(link), load(busiest)), cmp.Compare(bytes[link], bytes[busiest]), cmp.Compare(link.Name, busiest.Name)) > 0 {
			busiest = link
		}
	}
	return busiest
}
