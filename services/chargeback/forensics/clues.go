// Package forensics says where jobs' time went: what they waited for, and what they did with their GPUs.
// Its folds are pure, and give out a record once nothing can change it. Its reports add such records up.
package forensics

import (
	"fmt"
	"strings"

	"github.com/allotproject/allot/pkg/api"
)

// What counts as a sign of a bottleneck.
const (
	stallFrom    = 0.2  // of the time, waiting for storage or a CPU
	fullFrom     = 0.85 // of its CPUs, or by one thread of the time that it was not kept from a CPU
	linkFrom     = 0.6  // of the link's speed
	slowReadMS   = 20
	readingBytes = 100 // a millisecond, below which slow storage is not its problem
)

// clue is what one counter says. Its text is empty if the machine does not offer the counter.
type clue struct {
	name   string
	cause  api.WasteCause
	strong bool
	text   string
}

// blame names the likeliest cause of a stall, with the clues that speak for it. Failing one, it gives all that it has.
// Waiting that is the job's own comes first, and figures of the whole machine last.
func (p *profile) blame() (api.WasteCause, []string) {
	s := &p.Stalled
	clues := []clue{
		shareClue("I/O stalls", api.WasteInput, s.IOStall, stallFrom, "it waited for storage %s of the time"),
		shareClue("CPU stalls", api.WasteCPU, s.CPUStall, stallFrom, "it waited for a CPU %s of the time"),
		p.cpus(s),
		shareClue("threads", api.WasteCPU, s.Thread, fullFrom*max(1-stallFrom, 1-s.CPUStall.rate()), "its busiest thread took %s of a CPU"),
		latency(s),
		link(s),
	}
	cause := api.WasteUnknown
	var strong, weak, missing []string
	for _, c := range clues {
		switch {
		case c.text == "":
			missing = append(missing, c.name)
		case c.strong && (cause == api.WasteUnknown || cause == c.cause):
			cause, strong = c.cause, append(strong, c.text)
		default:
			weak = append(weak, c.text)
		}
	}
	if cause != api.WasteUnknown {
		return cause, strong
	}
	if len(missing) > 0 {
		weak = append(weak, "the node gave no figures for "+strings.Join(missing, ", "))
	}
	return cause, append(weak, "so the cause cannot be told")
}

func shareClue(name string, cause api.WasteCause, time counter, from float64, format string) clue {
	c := clue{name: name, cause: cause, strong: time.rate() >= from}
	if time.known() {
		c.text = fmt.Sprintf(format, percent(time.rate()))
	}
	return c
}

func (p *profile) cpus(in *phase) clue {
	c := clue{name: "CPU use", cause: api.WasteCPU}
	if has := float64(p.MilliCPUs) / 1000; in.CPU.known() && has > 0 {
		c.strong, c.text = in.CPU.rate() >= fullFrom*has, fmt.Sprintf("it used %.1f of its %g CPUs", in.CPU.rate(), has)
	}
	return c
}

func latency(in *phase) clue {
	c := clue{name: "storage latency", cause: api.WasteInput}
	if in.Reads.known() && in.ReadBytes.known() {
		each := float64(in.ReadMS.Sum) / float64(max(1, in.Reads.Sum))
		c.strong = each >= slowReadMS && in.ReadBytes.rate() >= readingBytes
		c.text = fmt.Sprintf("it read %s, and a read on its node took %.0f ms", speed(in.ReadBytes), each)
	}
	return c
}

func link(in *phase) clue {
	c := clue{name: "the network", cause: api.WasteNetwork}
	if share := in.Link.rate(); in.Link.known() {
		c.strong, c.text = share >= linkFrom, fmt.Sprintf("its node's link carried %s, %s of what it can", speed(in.Network), percent(share))
	}
	return c
}
