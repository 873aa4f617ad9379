// Package gpu finds a node's GPUs through NVML, or makes some up.
package gpu

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/allotproject/allot/internal/event"
)

// ErrNoDriver means that this machine has no usable NVIDIA driver.
var ErrNoDriver = errors.New("no NVIDIA driver found")

// SimulatedModel is the model of a made-up GPU that was given none.
const SimulatedModel = "Simulated"

// Simulate makes up a node's GPUs. Their UUIDs follow from the node's name, so they survive a restart.
func Simulate(node string, count int, model string) []event.Device {
	devices := make([]event.Device, count)
	for i := range devices {
		id := sha256.Sum256(fmt.Appendf(nil, "%s/%d", node, i))
		devices[i] = event.Device{
			UUID:      fmt.Sprintf("GPU-%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]),
			Model:     model,
			MemoryMiB: 80 << 10,
		}
	}
	return devices
}
