package counters

import (
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// ticksPerSecond is the unit of times in /proc/PID/stat, on every architecture that Go has.
const ticksPerSecond = 100

// sums are over a family's processes. Each has the counts of the children that it has reaped, so that a worker
// which lived only between two readings is among them.
type sums struct {
	ticks                           uint64
	io                              procfs.ProcIO
	hasIO                           bool
	privateMemory, mostSharedMemory uint64
}

func (r *Reader) use(f *family, now time.Time) (use Use) {
	var all sums
	threads, members := make(map[int]thread, len(f.threads)), f.members[:0]
	for _, m := range f.members {
		stat, err := m.Stat()
		if err != nil || stat.Starttime != m.born {
			delete(r.owners, m.PID)
			continue
		}
		members = append(members, m)
		all.addReaped(m.Proc, stat)
		if m.keeper {
			continue
		}
		all.addOwn(m.Proc, stat)
		tasks, _ := r.proc.AllThreads(m.PID)
		for _, task := range tasks {
			threads[task.PID] = readThread(task, f.threads[task.PID])
		}
	}
	if f.members = members; len(threads) == 0 {
		return use
	}
	use = f.threadUse(threads, now)
	f.threads, f.at = threads, now
	use.CPUs, use.Memory = f.cpu.rate(all.ticks, now).per(ticksPerSecond), int64(all.privateMemory+all.mostSharedMemory)
	if all.hasIO {
		// Some network file systems show only in the calls, and a mapped file only at the device. Calls to write are
		// no guide, since loaders send whole batches through pipes.
		use.Read = f.readCalls.rate(all.io.RChar, now).atLeast(f.readDevices.rate(all.io.ReadBytes, now))
		use.Written = f.written.rate(all.io.WriteBytes, now)
	}
	f.group.refine(&use, r.groupDirs(f), now)
	return use
}

// addReaped takes the process's own bytes too, which the kernel does not keep apart.
func (s *sums) addReaped(p procfs.Proc, stat procfs.ProcStat) {
	s.ticks += uint64(stat.CUTime + stat.CSTime)
	if io, err := p.IO(); err == nil {
		s.hasIO = true
		s.io.RChar, s.io.ReadBytes, s.io.WriteBytes = s.io.RChar+io.RChar, s.io.ReadBytes+io.ReadBytes, s.io.WriteBytes+io.WriteBytes
	}
}

func (s *sums) addOwn(p procfs.Proc, stat procfs.ProcStat) {
	s.ticks += uint64(stat.UTime + stat.STime)
	if status, err := p.NewStatus(); err == nil {
		s.privateMemory, s.mostSharedMemory = s.privateMemory+status.RssAnon, max(s.mostSharedMemory, status.RssShmem)
	}
}

// thread has times since its birth.
type thread struct {
	ran, queued, inBlockIO time.Duration
	// scheduled says that the kernel counts queued, and seen that the thread's state could be read.
	scheduled, seen, blocked bool
}

func readThread(task procfs.Proc, before thread) (t thread) {
	if s, err := task.Schedstat(); err == nil && s.RunTimeslices > 0 {
		t = thread{ran: time.Duration(s.RunningNanoseconds), queued: time.Duration(s.WaitingNanoseconds), scheduled: true}
	}
	if t.scheduled && before.seen && t.ran == before.ran && !before.blocked {
		return before // most threads sleep, and none can block without running
	}
	stat, err := task.Stat()
	if err != nil {
		return thread{}
	}
	const tick = time.Second / ticksPerSecond
	if !t.scheduled {
		t.ran = time.Duration(stat.UTime+stat.STime) * tick
	}
	t.seen, t.inBlockIO, t.blocked = true, time.Duration(stat.DelayAcctBlkIOTicks)*tick, stat.State == "D" && !spawning(task)
	return t
}

// spawning is the wait of a parent in vfork, which looks like one for storage.
func spawning(task procfs.Proc) bool {
	place, _ := task.Wchan()
	return strings.Contains(place, "fork") || strings.Contains(place, "clone")
}

// threadUse takes the longest wait of any one thread, which is the least for which some thread has waited.
// A thread that is new was born since the previous reading, so all its times count.
func (f *family) threadUse(threads map[int]thread, now time.Time) (use Use) {
	elapsed := now.Sub(f.at)
	share := func(d time.Duration) Rate { return PerSecond(min(1, max(0, d.Seconds()/elapsed.Seconds()))) }
	for id, t := range threads {
		if !t.seen {
			continue
		}
		if use.Blocked.Known = true; t.blocked {
			use.Blocked.PerSecond = 1
		}
		if f.at.IsZero() || elapsed <= 0 {
			continue
		}
		before := f.threads[id]
		use.Thread = use.Thread.atLeast(share(t.ran - before.ran))
		if t.scheduled {
			use.CPUStall = use.CPUStall.atLeast(share(t.queued - before.queued))
		}
		if t.inBlockIO > 0 { // it stays zero unless delay accounting is on
			use.IOStall = use.IOStall.atLeast(share(t.inBlockIO - before.inBlockIO))
		}
	}
	return use
}
