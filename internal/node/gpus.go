package node

import (
	"strconv"
	"strings"
)

// VisibleDevices is the CUDA_VISIBLE_DEVICES that shows those GPUs to a process that no device cgroup confines.
// It has indexes, since some programs cannot read UUIDs there. They hold under CUDA_DEVICE_ORDER=PCI_BUS_ID until the
// machine loses a GPU; from then on it has UUIDs, which at least never name the wrong one.
func (s Setup) VisibleDevices(uuids []string) string {
	if s.Driver != nil && s.Driver.Incomplete() {
		return strings.Join(uuids, ",")
	}
	var indexes []string
	for _, card := range s.Cards.Only(uuids) {
		indexes = append(indexes, strconv.Itoa(card.CUDAIndex))
	}
	return strings.Join(indexes, ",")
}
