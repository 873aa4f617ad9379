//go:build linux && cgo

package gpu

import (
	"errors"
	"fmt"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/allotproject/allot/internal/mig"
)

// CreateInstance makes a GPU instance at a place, with one compute instance that takes all of it.
func (d *Driver) CreateInstance(uuid string, at mig.Instance) error {
	return d.change("creating", uuid, at, func(handle nvml.Device, p profile) nvml.Return {
		made, status := handle.CreateGpuInstanceWithPlacement(&p.info, &nvml.GpuInstancePlacement{Start: uint32(at.Start), Size: uint32(p.Size)})
		if status != nvml.SUCCESS {
			return status
		}
		var largest nvml.ComputeInstanceProfileInfo
		for _, size := range computeProfiles(made) {
			if int(size.SliceCount) == p.Compute && size.MultiprocessorCount >= largest.MultiprocessorCount {
				largest = size
			}
		}
		if status = nvml.ERROR_NOT_SUPPORTED; largest.SliceCount > 0 {
			_, status = made.CreateComputeInstance(&largest)
		}
		if status != nvml.SUCCESS {
			_ = made.Destroy()
		}
		return status
	})
}

// DestroyInstance is content if there is none. The driver refuses while a process is on it.
func (d *Driver) DestroyInstance(uuid string, at mig.Instance) error {
	return d.change("destroying", uuid, at, func(_ nvml.Device, p profile) nvml.Return {
		for _, instance := range p.instances {
			if instance.start != at.Start {
				continue
			}
			for _, compute := range instance.computes {
				if status := compute.Destroy(); status != nvml.SUCCESS {
					return status
				}
			}
			return instance.handle.Destroy()
		}
		return nvml.SUCCESS
	})
}

func (d *Driver) change(doing, uuid string, at mig.Instance, do func(nvml.Device, profile) nvml.Return) error {
	err := d.patiently(func() error {
		handle, status := d.library.DeviceGetHandleByUUID(uuid)
		if status != nvml.SUCCESS {
			return failure(status)
		}
		profiles, err := d.profiles(handle)
		if err != nil {
			return err
		}
		for _, p := range profiles {
			if p.Name == at.Profile {
				return failure(do(handle, p))
			}
		}
		return errors.New("the GPU has no such profile")
	})
	if err != nil {
		return fmt.Errorf("%s the MIG instance %s at %d of %s: %w", doing, at.Profile, at.Start, uuid, err)
	}
	return nil
}
