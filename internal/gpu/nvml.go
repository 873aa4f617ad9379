//go:build linux && cgo

package gpu

import (
	"cmp"
	"fmt"
	"os"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/allotproject/allot/internal/event"
)

// Discover lists the machine's GPUs in the order of their PCI addresses, which is NVML's.
// ALLOT_NVML_LIBRARY names the driver's library where the loader would not find it.
func Discover() ([]event.Device, error) {
	library := nvml.New(nvml.WithLibraryPath(cmp.Or(os.Getenv("ALLOT_NVML_LIBRARY"), "libnvidia-ml.so.1")))
	// After a failed Init any other call kills the process, even the one that describes the error.
	switch status := library.Init(); status {
	case nvml.SUCCESS:
	case nvml.ERROR_LIBRARY_NOT_FOUND, nvml.ERROR_DRIVER_NOT_LOADED:
		return nil, ErrNoDriver
	default:
		return nil, fmt.Errorf("the NVIDIA driver failed to start with NVML status %d; see what nvidia-smi says", int(status))
	}
	defer func() { _ = library.Shutdown() }()

	count, status := library.DeviceGetCount()
	if status != nvml.SUCCESS {
		return nil, fmt.Errorf("counting GPUs: NVML status %d", int(status))
	}
	devices := make([]event.Device, count)
	for i := range devices {
		if devices[i], status = describe(library, i); status != nvml.SUCCESS {
			return nil, fmt.Errorf("reading GPU %d: NVML status %d; see what nvidia-smi says", i, int(status))
		}
	}
	return devices, nil
}

func describe(library nvml.Interface, index int) (device event.Device, status nvml.Return) {
	handle, status := library.DeviceGetHandleByIndex(index)
	if status != nvml.SUCCESS {
		return device, status
	}
	if device.UUID, status = handle.GetUUID(); status != nvml.SUCCESS {
		return device, status
	}
	if device.Model, status = handle.GetName(); status != nvml.SUCCESS {
		return device, status
	}
	if memory, status := handle.GetMemoryInfo(); status == nvml.SUCCESS { // GPUs with unified memory report none
		device.MemoryMiB = int(memory.Total >> 20)
	}
	return device, nvml.SUCCESS
}
