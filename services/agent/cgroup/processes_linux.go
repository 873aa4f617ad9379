package cgroup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/opencontainers/cgroups"
)

const killPause = 20 * time.Millisecond

// Start starts a command inside the group, so that it never runs outside. The command needs a SysProcAttr.
func (g Group) Start(command *exec.Cmd) error {
	switch {
	case len(g.Dirs) == 0:
		return command.Start()
	case g.V2:
		return g.startV2(command)
	}
	return g.startV1(command)
}

func (g Group) startV2(command *exec.Cmd) error {
	dir, err := os.Open(g.folders()[0])
	if err != nil {
		return fmt.Errorf("entering its cgroup: %w", errors.Unwrap(err))
	}
	defer dir.Close()
	command.SysProcAttr.UseCgroupFD, command.SysProcAttr.CgroupFD = true, int(dir.Fd())
	return command.Start()
}

// startV1 steps into the group with one thread, whose child is born there. Unlike moving a whole process,
// that need not wait for the kernel's global lock.
func (g Group) startV1(command *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const thisThread = "0"
	for _, dir := range g.folders() {
		if err := cgroups.WriteFile(dir, "tasks", thisThread); err != nil {
			return errors.New("entering its cgroup: " + err.Error())
		}
		defer func() { _ = cgroups.WriteFile(filepath.Dir(dir), "tasks", thisThread) }()
	}
	return command.Start()
}

// Add moves a running process into the group, which is slower than starting it there.
func (g Group) Add(pid int) error {
	for _, dir := range g.folders() {
		if err := cgroups.WriteCgroupProc(dir, pid); err != nil {
			return fmt.Errorf("entering its cgroup: %w", err)
		}
	}
	return nil
}

// tryEntry fails where a v2 process cannot be born into a group, as before Linux 5.7.
func (g Group) tryEntry() error {
	if !g.V2 {
		return nil
	}
	// Running a folder is refused, but only after the process was made.
	if err := g.startV2(&exec.Cmd{Path: "/", SysProcAttr: &syscall.SysProcAttr{}}); !errors.Is(err, syscall.EACCES) {
		return fmt.Errorf("starting a process in a v2 cgroup, which needs Linux 5.7: %w", err)
	}
	return nil
}

// Kill kills the group's processes, and reports whether there were any.
func (g Group) Kill() (found bool) {
	for _, dir := range g.folders() {
		pids, _ := cgroups.GetAllPids(dir)
		for _, pid := range pids {
			if pid > 0 && pid != os.Getpid() { // one of our own threads may be inside, starting a process
				_ = syscall.Kill(pid, syscall.SIGKILL)
				found = true
			}
		}
	}
	return found
}

// Remove kills what is in the group, waits for however long that takes to end, and removes the group.
func (g Group) Remove() {
	for g.Kill() {
		time.Sleep(killPause)
	}
	for _, dir := range g.folders() {
		_ = cgroups.RemovePath(dir) // an empty group that stays does no harm
	}
}
