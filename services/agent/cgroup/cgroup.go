// Package cgroup confines an attempt to its CPUs, memory and GPUs, and knows every process of it.
// It changes and removes only the groups that it makes.
package cgroup

import (
	"maps"
	"slices"

	"github.com/allotproject/allot/pkg/api"
)

// Controller is a kind of limit, named as the kernel does.
type Controller string

// The controllers that allot uses.
const (
	CPU     Controller = "cpu"
	Memory  Controller = "memory"
	Devices Controller = "devices"
)

// Controllers lists them all.
var Controllers = []Controller{CPU, Memory, Devices}

// Limits are what a group may use. The zero value is no limit.
type Limits struct {
	MilliCPUs int
	Memory    api.Size
	// OnlyGPUs closes the device files of all GPUs but those with these Minors.
	OnlyGPUs bool
	Minors   []int
	// Closed are further character devices that OnlyGPUs closes.
	Closed Files
}

// Files are device files of one driver.
type Files struct {
	Major  int
	Minors []int
}

// Group is a cgroup. The zero value confines nothing.
type Group struct {
	V2 bool
	// Dirs has a folder for each controller that works. With v2 they are all the same.
	Dirs map[Controller]string
}

// Has reports whether the group enforces that kind of limit.
func (g Group) Has(controller Controller) bool { return g.Dirs[controller] != "" }

// Child names a group below this one, without making it.
func (g Group) Child(name string) Group {
	child := Group{V2: g.V2, Dirs: map[Controller]string{}}
	for controller, dir := range g.Dirs {
		child.Dirs[controller] = dir + "/" + name
	}
	return child
}

func (g Group) folders() []string { return slices.Compact(slices.Sorted(maps.Values(g.Dirs))) }

// Support is what this process can enforce.
type Support struct {
	// Parent is where attempts get their groups.
	Parent Group
	// Missing says why each other controller does not work.
	Missing map[Controller]error
}

// Lacking names the limits that cannot be enforced, and gives the cause for the last of them.
func (s Support) Lacking() (limits []string, cause error) {
	for _, controller := range Controllers {
		if err := s.Missing[controller]; err != nil {
			limits, cause = append(limits, string(controller)), err
		}
	}
	return limits, cause
}
