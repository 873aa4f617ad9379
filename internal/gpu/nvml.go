//go:build linux && cgo

package gpu

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/NVIDIA/go-nvml/pkg/dl"
	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// Driver is the NVIDIA driver's library. It stays loaded for the life of the process.
//
// Calling a function that the library lacks kills the process, so each is either among the essentials or asked for
// with has. The same goes for printing an [nvml.Return], which calls into the library: use [describeStatus].
type Driver struct {
	library nvml.Interface
	// incomplete says that a GPU has been found lost.
	incomplete atomic.Bool
	sampling   atomic.Bool
}

// essentials are in every driver since 2013.
var essentials = []string{
	"nvmlInit_v2", "nvmlDeviceGetCount_v2", "nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByUUID",
	"nvmlDeviceGetUUID", "nvmlDeviceGetName", "nvmlDeviceGetPciInfo_v2", "nvmlDeviceGetMemoryInfo",
}

// Open loads the driver. ALLOT_NVML_LIBRARY names its library where the loader would not find it.
func Open() (*Driver, error) {
	path := cmp.Or(os.Getenv("ALLOT_NVML_LIBRARY"), "libnvidia-ml.so.1")
	if err := checkEssentials(path); err != nil {
		return nil, err
	}
	library := nvml.New(nvml.WithLibraryPath(path))
	switch status := library.Init(); status {
	case nvml.SUCCESS:
		return &Driver{library: library}, nil
	case nvml.ERROR_LIBRARY_NOT_FOUND, nvml.ERROR_DRIVER_NOT_LOADED:
		return nil, ErrNoDriver
	default:
		return nil, fmt.Errorf("the NVIDIA driver failed to start: %s", describeStatus(status))
	}
}

// checkEssentials loads the library for itself, since go-nvml looks up nothing before it has made its first call.
func checkEssentials(path string) error {
	library := dl.New(path, dl.RTLD_LAZY|dl.RTLD_LOCAL)
	if library.Open() != nil {
		return ErrNoDriver
	}
	defer library.Close()
	for _, symbol := range essentials {
		if library.Lookup(symbol) != nil {
			return fmt.Errorf("%s lacks %s, so it is not a driver that allot can use", path, symbol)
		}
	}
	return nil
}

// has reports whether the library has any of the functions.
func (d *Driver) has(symbols ...string) bool {
	return slices.ContainsFunc(symbols, func(symbol string) bool { return d.library.Extensions().LookupSymbol(symbol) == nil })
}

func describeStatus(status nvml.Return) string {
	switch status {
	case nvml.ERROR_GPU_IS_LOST:
		return "it has fallen off the bus"
	case nvml.ERROR_RESET_REQUIRED:
		return "it needs a reset"
	case nvml.ERROR_NOT_FOUND:
		return "the driver no longer lists it"
	case nvml.ERROR_NO_PERMISSION:
		return "this user may not open the device files"
	case nvml.ERROR_LIB_RM_VERSION_MISMATCH:
		return "the library and the kernel module differ in version"
	}
	return fmt.Sprintf("NVML status %d", int(status))
}

// Version is empty if the driver does not tell.
func (d *Driver) Version() string {
	if !d.has("nvmlSystemGetDriverVersion") {
		return ""
	}
	version, _ := d.library.SystemGetDriverVersion()
	return version
}

// Incomplete reports whether a GPU of the machine has been found lost. CUDA may then number the others anew.
func (d *Driver) Incomplete() bool { return d.incomplete.Load() }
