package counters

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// groupDirs are the folders of an attempt's own cgroups: that of v2, and those of two controllers of v1.
type groupDirs struct{ unified, cpu, memory string }

type group struct {
	groupDirs
	cpuStall, ioStall, throttled total
}

// groupDirs leaves out a group that the attempt shares with its supervisor, and so with the agent and other jobs.
func (r *Reader) groupDirs(f *family) (dirs groupDirs) {
	own := f.isContainer
	if f.Container == "" {
		supervisor, err := r.proc.Proc(f.Supervisor)
		if err != nil {
			return dirs
		}
		shared, _ := supervisor.Cgroups()
		own = func(g procfs.Cgroup) bool {
			return slices.ContainsFunc(shared, func(s procfs.Cgroup) bool { return s.HierarchyID == g.HierarchyID && s.Path != g.Path })
		}
	}
	groups, _ := f.members[0].Cgroups()
	root := filepath.Join(r.sys, "fs/cgroup")
	for _, g := range groups {
		switch {
		case !own(g):
		case g.HierarchyID == 0 && len(groups) == 1:
			dirs.unified = filepath.Join(root, g.Path)
		case g.HierarchyID == 0:
			dirs.unified = filepath.Join(root, "unified", g.Path)
		case slices.Contains(g.Controllers, "cpu"):
			dirs.cpu = filepath.Join(root, "cpu", g.Path)
		case slices.Contains(g.Controllers, "memory"):
			dirs.memory = filepath.Join(root, "memory", g.Path)
		}
	}
	return dirs
}

// refine puts a group's figures in place of the threads' and processes', which miss the waits of those that have ended
// and count forked memory twice.
func (g *group) refine(use *Use, dirs groupDirs, now time.Time) {
	if dirs != g.groupDirs {
		*g = group{groupDirs: dirs}
	}
	share := func(t *total, count uint64, unit time.Duration) Rate {
		rate := t.rate(count, now).per(float64(time.Second / unit))
		return Rate{min(1, rate.PerSecond), rate.Known}
	}
	// Each file of pressure has the time in which some thread waited before that in which all did.
	if waited, found := figures(g.unified, "cpu.pressure", "total"); found {
		use.CPUStall = share(&g.cpuStall, waited, time.Microsecond)
	} else if waited, found := figures(g.cpu, "cpu.stat", "throttled_time"); found {
		use.CPUStall = use.CPUStall.atLeast(share(&g.throttled, waited, time.Nanosecond))
	}
	if waited, found := figures(g.unified, "io.pressure", "total"); found {
		use.IOStall = share(&g.ioStall, waited, time.Microsecond)
	}
	if bytes, found := figures(g.unified, "memory.stat", "anon", "shmem"); found {
		use.Memory = int64(bytes)
	} else if bytes, found := figures(g.memory, "memory.stat", "total_rss", "total_shmem"); found {
		use.Memory = int64(bytes)
	}
}

// figures adds up the first number after each of some names in a file.
func figures(dir, file string, names ...string) (sum uint64, found bool) {
	if dir == "" {
		return 0, false
	}
	text, _ := os.ReadFile(filepath.Join(dir, file))
	words := strings.Fields(strings.ReplaceAll(string(text), "=", " "))
	for _, name := range names {
		if i := slices.Index(words, name); i >= 0 && i+1 < len(words) {
			n, err := strconv.ParseUint(words[i+1], 10, 64)
			sum, found = sum+n, found || err == nil
		}
	}
	return sum, found
}
