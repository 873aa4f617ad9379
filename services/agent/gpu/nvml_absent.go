//go:build !linux || !cgo

package gpu

import (
	"fmt"

	"github.com/allotproject/allot/pkg/model/mig"
)

// Driver cannot be had in a build that cannot load NVML.
type Driver struct{}

// Open always fails.
func Open() (*Driver, error) {
	return nil, fmt.Errorf("%w (only a Linux build with cgo can load one)", ErrNoDriver)
}

// Version is empty.
func (*Driver) Version() string { return "" }

// Renumbered is false.
func (*Driver) Renumbered() bool { return false }

// Discover finds nothing.
func (*Driver) Discover() (cards Cards, faults []string, err error) { return nil, nil, ErrNoDriver }

// Sample reads nothing.
func (*Driver) Sample(Cards) Sample { return nil }

// WatchXIDs always fails.
func (*Driver) WatchXIDs(Cards) error { return ErrNoDriver }

// TakeXIDs finds none.
func (*Driver) TakeXIDs() []XID { return nil }

// CreateInstance always fails.
func (*Driver) CreateInstance(string, mig.Instance) error { return ErrNoDriver }

// DestroyInstance always fails.
func (*Driver) DestroyInstance(string, mig.Instance) error { return ErrNoDriver }
