// Package counters reads what attempts and their machine do apart from the GPUs, from /proc, /sys and cgroups.
// It needs no privilege and changes nothing. Where those are missing, as on macOS, it knows nothing.
package counters

import (
	"time"

	"github.com/prometheus/procfs"
)

// Attempt says which processes are one attempt's: those of its Container if it has one, and otherwise the
// descendants of its Supervisor.
type Attempt struct {
	Supervisor int
	Container  string
}

// Rate is so much a second since the previous reading. For a counter of time it is a share. The zero value is unknown.
type Rate struct {
	PerSecond float64
	Known     bool
}

// PerSecond is a rate that is known.
func PerSecond(amount float64) Rate { return Rate{amount, true} }

func (r Rate) atLeast(other Rate) Rate {
	return Rate{max(r.PerSecond, other.PerSecond), r.Known || other.Known}
}

func (r Rate) plus(other Rate) Rate {
	return Rate{r.PerSecond + other.PerSecond, r.Known || other.Known}
}

func (r Rate) per(unit float64) Rate { return Rate{r.PerSecond / unit, r.Known} }

// Use is what one attempt did.
type Use struct {
	// CPUs were kept busy by all its processes, and Thread by the busiest thread.
	CPUs, Thread Rate
	// CPUStall and IOStall are the shares of the time in which a thread waited for a CPU, and for storage.
	CPUStall, IOStall Rate
	// Blocked is 1 if a thread slept uninterruptibly at the moment of the reading. Its mean is another measure of
	// IOStall, which also sees waits for a file server's answer.
	Blocked Rate
	// Read and Written are bytes.
	Read, Written Rate
	// Memory is in bytes, without the page cache. Zero is unknown.
	Memory int64
}

// Link is an Ethernet or InfiniBand port.
type Link struct {
	Name string
	// Speed is in bytes a second. Zero is unknown.
	Speed int64
}

// Machine is what the whole machine did.
type Machine struct {
	// Reads are those from disks and NFS, and ReadMS adds up how long each took.
	Reads, ReadMS Rate
	// Links has the bytes of each, in its busier direction.
	Links map[Link]Rate
}

// Reading is what happened since the one before. The first of an attempt has few figures.
type Reading struct {
	Machine
	Attempts map[Attempt]Use
}

// surveyEvery so many readings, what rarely changes is looked up again: the devices, and whose each process is.
const surveyEvery = 12

// Reader remembers the previous reading. The zero value is not usable.
type Reader struct {
	proc     procfs.FS
	sys      string
	readings int
	// owners is nil for the processes of no attempt, which are thus read only once.
	owners   map[int]*family
	families map[Attempt]*family
	machine  machine
}

// NewReader takes the folders at which proc and sysfs are mounted.
func NewReader(proc, sys string) (*Reader, error) {
	fs, err := procfs.NewFS(proc)
	return &Reader{proc: fs, sys: sys, machine: machine{procDir: proc, proc: fs, sys: sys}}, err
}

// Read lists the processes once, however many the attempts are. It opens nothing on a job's file systems, but the
// kernel can make it wait for a process that hangs on one.
func (r *Reader) Read(now time.Time, attempts []Attempt) Reading {
	survey := r.readings%surveyEvery == 0
	r.readings++
	if r.follow(attempts) || survey {
		r.forgetStrangers()
	}
	r.assign()
	reading := Reading{Machine: r.machine.read(now, survey), Attempts: make(map[Attempt]Use, len(attempts))}
	for attempt, f := range r.families {
		reading.Attempts[attempt] = r.use(f, now)
	}
	return reading
}

// total is a counter that should only grow.
type total struct {
	value  uint64
	at     time.Time
	dipped bool
}

// rate is unknown at first, and when the counter falls. A sum over processes falls for one reading if a child is reaped
// while it is taken, so only a second low value is believed.
func (t *total) rate(value uint64, now time.Time) (rate Rate) {
	switch {
	case value < t.value && !t.dipped:
		t.dipped = true
		return rate
	case value >= t.value && !t.at.IsZero() && now.After(t.at):
		rate = PerSecond(float64(value-t.value) / now.Sub(t.at).Seconds())
	}
	*t = total{value: value, at: now}
	return rate
}
