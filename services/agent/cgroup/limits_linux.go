package cgroup

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/opencontainers/cgroups"
	_ "github.com/opencontainers/cgroups/devices" // makes device rules take effect
	devices "github.com/opencontainers/cgroups/devices/config"
	fs1 "github.com/opencontainers/cgroups/fs"
	"github.com/opencontainers/cgroups/fs2"
)

const (
	cpuPeriod   = 100_000 // microseconds
	leastQuota  = 1000    // the kernel's
	nvidiaMajor = 195
	// The minors below gpuMinors are GPUs, known or not. The driver's control devices are at the top of the range.
	gpuMinors = 64
)

// Make creates the group.
func (g Group) Make(limits Limits) error {
	for _, dir := range g.folders() {
		if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	resources := g.resources(limits)
	if !g.V2 {
		return g.limitV1(resources)
	}
	for _, dir := range g.folders() {
		manager, err := fs2.NewManager(&cgroups.Cgroup{}, dir)
		if err != nil {
			return err
		}
		if err := manager.Set(resources); err != nil {
			return err
		}
	}
	return nil
}

func (g Group) limitV1(resources *cgroups.Resources) (err error) {
	if !cgroups.PathExists(g.Dirs[Memory] + "/memory.memsw.limit_in_bytes") {
		resources.MemorySwap = 0 // the kernel does not count swap
	}
	setters := map[Controller]func(string, *cgroups.Resources) error{
		CPU: new(fs1.CpuGroup).Set, Memory: new(fs1.MemoryGroup).Set, Devices: new(fs1.DevicesGroup).Set,
	}
	for controller, dir := range g.Dirs {
		err = errors.Join(err, setters[controller](dir, resources))
	}
	return err
}

func (g Group) resources(limits Limits) *cgroups.Resources {
	resources := &cgroups.Resources{SkipDevices: true}
	if g.Has(CPU) && limits.MilliCPUs > 0 {
		resources.CpuPeriod, resources.CpuQuota = cpuPeriod, max(leastQuota, int64(limits.MilliCPUs)*cpuPeriod/1000)
	}
	if g.Has(Memory) {
		resources.Memory = int64(limits.Memory) << 20
		resources.MemorySwap = resources.Memory // the sum of the two, so no swap
	}
	if g.Has(Devices) && limits.OnlyGPUs {
		resources.SkipDevices, resources.Devices = false, deviceRules(limits)
	}
	return resources
}

// deviceRules leave all but other GPUs open, InfiniBand among it.
func deviceRules(limits Limits) []*devices.Rule {
	rules := []*devices.Rule{{Type: devices.WildcardDevice, Major: devices.Wildcard, Minor: devices.Wildcard, Permissions: "rwm", Allow: true}}
	deny := func(major, minor int) {
		rules = append(rules, &devices.Rule{Type: devices.CharDevice, Major: int64(major), Minor: int64(minor), Permissions: "rwm"})
	}
	for minor := range gpuMinors {
		if !slices.Contains(limits.Minors, minor) {
			deny(nvidiaMajor, minor)
		}
	}
	for _, minor := range limits.Closed.Minors {
		deny(limits.Closed.Major, minor)
	}
	return rules
}

// RanOutOfMemory reports whether the kernel has killed any of the group's processes for want of memory.
func (g Group) RanOutOfMemory() bool {
	count := fs1.OOMKillCount
	if g.V2 {
		count = fs2.OOMKillCount
	}
	kills, err := count(g.Dirs[Memory])
	return err == nil && kills > 0
}
