//go:build !linux || !cgo

package gpu

import (
	"fmt"

	"github.com/allotproject/allot/internal/event"
)

// Discover finds nothing in a build that cannot load NVML.
func Discover() ([]event.Device, error) {
	return nil, fmt.Errorf("%w (only a Linux build with cgo can load one)", ErrNoDriver)
}
