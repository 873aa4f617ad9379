package counters

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/allotproject/allot/services/agent/supervisor"
)

// family is the processes of one attempt, and what they had counted at the previous reading.
type family struct {
	Attempt
	// members has parents before their children. A parent takes over the counts of a child that it reaps, so in that
	// order none is counted twice.
	members []member
	threads map[int]thread
	group   group
	at      time.Time

	cpu, readCalls, readDevices, written total
}

type member struct {
	procfs.Proc
	// born tells it from a later process with its id.
	born uint64
	// keeper is allot's own process in a sandbox. Only what it has reaped is the attempt's.
	keeper bool
}

// follow reports whether any of the attempts is new.
func (r *Reader) follow(attempts []Attempt) (added bool) {
	families := make(map[Attempt]*family, len(attempts))
	for _, attempt := range attempts {
		if families[attempt] = r.families[attempt]; families[attempt] == nil {
			families[attempt], added = &family{Attempt: attempt}, true
		}
	}
	r.families = families
	return added
}

// forgetStrangers catches an id that was used again, and a process that has since moved into a container.
func (r *Reader) forgetStrangers() {
	maps.DeleteFunc(r.owners, func(_ int, f *family) bool { return f == nil })
}

// assign gives each new process to its family.
func (r *Reader) assign() {
	processes, _ := r.proc.AllProcs()
	before := r.owners
	r.owners = make(map[int]*family, len(processes))
	unseen := map[int]procfs.Proc{}
	for _, p := range processes {
		if f, known := before[p.PID]; known && (f == nil || r.families[f.Attempt] == f) {
			r.owners[p.PID] = f
		} else {
			unseen[p.PID] = p
		}
	}
	for _, p := range processes {
		r.place(p.PID, unseen)
	}
}

// place sees to a process's ancestors first.
func (r *Reader) place(id int, unseen map[int]procfs.Proc) {
	p, isNew := unseen[id]
	if !isNew {
		return
	}
	delete(unseen, id)
	stat, err := p.Stat()
	if err != nil {
		return
	}
	r.place(stat.PPID, unseen)
	f, keeper := r.owners[stat.PPID], false
	if f == nil && stat.PPID > 0 {
		f = r.families[Attempt{Supervisor: stat.PPID}]
		keeper = f != nil && isKeeper(p)
	}
	if f == nil {
		f = r.containerOf(p)
	}
	if r.owners[id] = f; f != nil {
		f.members = append(slices.DeleteFunc(f.members, func(m member) bool { return m.PID == id }), member{p, stat.Starttime, keeper})
	}
}

func isKeeper(p procfs.Proc) bool {
	args, _ := p.CmdLine()
	return slices.Equal(args, supervisor.KeeperArgs)
}

func (r *Reader) containerOf(p procfs.Proc) *family {
	var groups []procfs.Cgroup
	for _, f := range r.families {
		if f.Container == "" {
			continue
		}
		if groups == nil {
			groups, _ = p.Cgroups()
		}
		if slices.ContainsFunc(groups, f.isContainer) {
			return f
		}
	}
	return nil
}

// isContainer relies on both engines naming a group after its container. Podman names its monitor's so too.
func (a Attempt) isContainer(g procfs.Cgroup) bool {
	return strings.Contains(g.Path, a.Container) && !strings.Contains(g.Path, "conmon-"+a.Container)
}
