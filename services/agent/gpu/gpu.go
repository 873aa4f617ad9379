// Package gpu finds a node's GPUs and reads their use through NVML, or makes some up.
package gpu

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/mig"
)

// ErrNoDriver means that this machine has no usable NVIDIA driver.
var ErrNoDriver = errors.New("no NVIDIA driver found")

// SimulatedModel is the model of a made-up GPU that was given none.
const SimulatedModel = "Simulated"

// Unknown stands for a number that the driver does not tell.
const Unknown = -1

// Card is a GPU as its own machine knows it. Its three numbers can all differ, and change with a reboot.
type Card struct {
	event.Device
	// Index is NVML's, which nvidia-smi shows.
	Index int
	// Minor is that of its device file, /dev/nvidiaMINOR. A simulated GPU's is [Unknown].
	Minor int
	// CUDAIndex is its place by PCI address among all the machine's GPUs. It is CUDA's index under
	// CUDA_DEVICE_ORDER=PCI_BUS_ID, for a process that no device cgroup confines.
	CUDAIndex int
	// PCI is its address, like 0000:3b:00.0.
	PCI string
	// NUMA is the node that it is attached to, or [Unknown].
	NUMA int
	// NVLink says that it has a link to another GPU of the machine.
	NVLink bool
}

// Cards are GPUs of one machine, in the order of their PCI addresses.
type Cards []Card

// Devices is what the cluster is told about them.
func (cards Cards) Devices() []event.Device {
	devices := make([]event.Device, len(cards))
	for i, card := range cards {
		devices[i] = card.Device
	}
	return devices
}

// Only keeps those with one of the UUIDs.
func (cards Cards) Only(uuids []string) Cards {
	return slices.DeleteFunc(slices.Clone(cards), func(card Card) bool { return !slices.Contains(uuids, card.UUID) })
}

// Select keeps those that an operator has named, by UUID or by the index that nvidia-smi shows.
func (cards Cards) Select(names []string) (Cards, error) {
	var uuids []string
	for _, name := range names {
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(cards, func(card Card) bool { return card.UUID == name || strconv.Itoa(card.Index) == name })
		if i < 0 {
			return nil, fmt.Errorf("none of the node's %d GPUs has the UUID or index %q; \"nvidia-smi -L\" lists them", len(cards), name)
		}
		uuids = append(uuids, cards[i].UUID)
	}
	return cards.Only(uuids), nil
}

// Simulate makes up a node's GPUs. Their UUIDs follow from the node's name, so they survive a restart.
func Simulate(node string, count int, model string) Cards {
	cards := make(Cards, count)
	for i := range cards {
		cards[i] = Card{Index: i, CUDAIndex: i, Minor: Unknown, NUMA: Unknown, Device: event.Device{
			UUID:      madeUpUUID("GPU", fmt.Sprintf("%s/%d", node, i)),
			Model:     model,
			MemoryMiB: 80 << 10,
		}}
	}
	return cards
}

func madeUpUUID(kind, seed string) string {
	id := sha256.Sum256([]byte(seed))
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x", kind, id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

// MakeUp is [Simulate] for a node of the cluster file. Its last GPUs are those in MIG mode.
func MakeUp(name string, n cluster.Node) Cards {
	cards := Simulate(name, n.GPUs, cmp.Or(n.Model, SimulatedModel))
	for i := range cards {
		cards[i].MemoryMiB = cmp.Or(int(n.GPUMemory), cards[i].MemoryMiB)
		if i >= n.GPUs-n.MIG {
			cards[i].MIG = mig.Simulated()
		}
	}
	return cards
}
