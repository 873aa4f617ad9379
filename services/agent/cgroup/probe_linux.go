package cgroup

import (
	"crypto/rand"
	"errors"
	"os"
	"sync"

	"github.com/moby/sys/userns"
	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/cgroups/fs2"
)

// Probe finds out what works by trying it, once.
var Probe = sync.OnceValue(func() Support {
	if _, err := os.Stat(fs2.UnifiedMountpoint); err == nil && cgroups.IsCgroup2UnifiedMode() {
		// A v2 group that holds processes, as the agent's does, cannot have limited children. The root can.
		return probe(true, func(string) (string, error) { return fs2.UnifiedMountpoint, nil })
	}
	return probe(false, cgroups.GetOwnCgroupPath)
})

func probe(v2 bool, parentFor func(controller string) (string, error)) Support {
	support := Support{Parent: Group{V2: v2, Dirs: map[Controller]string{}}, Missing: map[Controller]error{}}
	for _, controller := range Controllers {
		dir, err := parentFor(string(controller))
		if err == nil {
			err = try(Group{V2: v2, Dirs: map[Controller]string{controller: dir}})
		}
		if err != nil {
			support.Missing[controller] = err
		} else {
			support.Parent.Dirs[controller] = dir
		}
	}
	return support
}

func try(parent Group) error {
	if parent.Has(Devices) && userns.RunningInUserNS() {
		return errors.New("device rules have no effect in a user namespace")
	}
	trial := parent.Child("allot-probe-" + rand.Text())
	defer trial.Remove()
	if err := trial.Make(Limits{MilliCPUs: 100, Memory: 64, OnlyGPUs: true}); err != nil {
		return err
	}
	return trial.tryEntry()
}
