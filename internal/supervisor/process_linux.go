package supervisor

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// executable still works after an upgrade has replaced the file.
func executable() string { return "/proc/self/exe" }

// withSocketPath goes through a descriptor, since the path of a socket may have only 107 bytes.
func withSocketPath(f Folder, name string, use func(path string) error) error {
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name))
}

// adoptOrphans makes every descendant our child when its parent dies, so that none can slip away.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killDescendants kills our children, and what else is in the command's process group and our session.
func killDescendants(command int) {
	self := os.Getpid()
	killEach(func(p process) bool { return p.parent == self || p.group == command && p.session == self })
}

// killMarked kills what a dead supervisor left, as far as it can be told without a cgroup: by its environment.
func killMarked(marker string) {
	marked := func(p process) bool {
		environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.id))
		return slices.Contains(strings.Split(string(environ), "\x00"), marker)
	}
	for killEach(marked) > 0 {
		time.Sleep(stragglerPause)
	}
}

// signalGroupUnder signals the process group that a container's first process made for the command.
func signalGroupUnder(first int, signal syscall.Signal) bool {
	for p := range processes {
		if p.parent == first && p.group == p.id && p.session == first {
			return syscall.Kill(-p.group, signal) == nil
		}
	}
	return false
}

func killEach(doomed func(process) bool) (killed int) {
	for p := range processes {
		if doomed(p) && syscall.Kill(p.id, syscall.SIGKILL) == nil {
			killed++
		}
	}
	return killed
}

type process struct{ id, parent, group, session int }

func processes(yield func(process) bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		p, status := process{id: id}, ""
		afterName := string(stat)[strings.LastIndexByte(string(stat), ')')+1:]
		if _, err := fmt.Sscan(afterName, &status, &p.parent, &p.group, &p.session); err == nil && !yield(p) {
			return
		}
	}
}
