//go:build linux && cgo

package gpu

import (
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/allotproject/allot/pkg/api"
)

// sampleTimeout is there because a dying GPU can make the driver block for good.
const sampleTimeout = 20 * time.Second

// Sample reads the cards. If the driver hangs, all are at fault until it returns. Do not overlap calls.
func (d *Driver) Sample(cards Cards) Sample {
	if d.sampling.CompareAndSwap(false, true) {
		done := make(chan Sample, 1)
		go func() {
			sample := sampleEach(cards, d.read)
			d.sampling.Store(false)
			done <- sample
		}()
		select {
		case sample := <-done:
			return sample
		case <-time.After(sampleTimeout):
		}
	}
	return sampleEach(cards, func(Card) Reading { return Reading{Fault: "the driver does not answer"} })
}

func sampleEach(cards Cards, read func(Card) Reading) Sample {
	sample := make(Sample, len(cards))
	for _, card := range cards {
		sample[card.UUID] = read(card)
	}
	return sample
}

func (d *Driver) read(card Card) Reading {
	handle, status := d.library.DeviceGetHandleByUUID(card.UUID)
	var used *int
	if status == nvml.SUCCESS {
		used, status = d.memoryUsed(handle)
	}
	if status != nvml.SUCCESS {
		if status == nvml.ERROR_GPU_IS_LOST || status == nvml.ERROR_NOT_FOUND {
			d.incomplete.Store(true)
		}
		return Reading{Fault: "it is lost: " + describeStatus(status)}
	}
	reading := Reading{GPUUsage: api.GPUUsage{
		MemoryUsedMiB:   used,
		PowerWatts:      d.watts("nvmlDeviceGetPowerUsage", handle.GetPowerUsage),
		PowerLimitWatts: d.watts("nvmlDeviceGetEnforcedPowerLimit", handle.GetEnforcedPowerLimit),
	}}
	reading.Utilization, reading.MemoryUtilization = d.utilization(handle)
	reading.Processes = d.processes(handle)
	d.addActivity(handle, reading.Processes)
	if d.partitioned(handle) {
		reading.Fault = "it is in MIG mode, and allot gives out whole GPUs"
	}
	return reading
}

// memoryUsed prefers the newer call, which leaves out what the driver keeps for itself.
func (d *Driver) memoryUsed(handle nvml.Device) (*int, nvml.Return) {
	if d.has("nvmlDeviceGetMemoryInfo_v2") {
		if memory, status := handle.GetMemoryInfo_v2(); status == nvml.SUCCESS {
			return new(int(memory.Used >> 20)), status
		}
	}
	memory, status := handle.GetMemoryInfo()
	if status == nvml.ERROR_NOT_SUPPORTED || status == nvml.ERROR_NO_PERMISSION {
		return nil, nvml.SUCCESS
	}
	return new(int(memory.Used >> 20)), status
}

func (d *Driver) utilization(handle nvml.Device) (kernels, memory *int) {
	if d.has("nvmlDeviceGetUtilizationRates") {
		if rates, status := handle.GetUtilizationRates(); status == nvml.SUCCESS {
			return new(int(rates.Gpu)), new(int(rates.Memory))
		}
	}
	return nil, nil
}

func (d *Driver) watts(symbol string, ask func() (uint32, nvml.Return)) *int {
	if d.has(symbol) {
		if milliwatts, status := ask(); status == nvml.SUCCESS {
			return new(int(milliwatts / 1000))
		}
	}
	return nil
}

func (d *Driver) partitioned(handle nvml.Device) bool {
	if !d.has("nvmlDeviceGetMigMode") {
		return false
	}
	mode, _, status := handle.GetMigMode()
	return status == nvml.SUCCESS && mode == nvml.DEVICE_MIG_ENABLE
}
