//go:build !linux

package cgroup

import (
	"errors"
	"os/exec"
)

// Probe finds nothing, so every group is the zero one.
func Probe() Support {
	err := errors.New("only Linux has cgroups")
	return Support{Missing: map[Controller]error{CPU: err, Memory: err, Devices: err}}
}

// Make does nothing.
func (Group) Make(Limits) error { return nil }

// Start starts the command unconfined.
func (Group) Start(command *exec.Cmd) error { return command.Start() }

// RanOutOfMemory cannot tell.
func (Group) RanOutOfMemory() bool { return false }

// Kill finds no process.
func (Group) Kill() bool { return false }

// Remove does nothing.
func (Group) Remove() {}

// Add does nothing.
func (Group) Add(int) error { return nil }
