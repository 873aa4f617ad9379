//go:build !linux || !cgo

package gpu

import "fmt"

// Driver cannot be had in a build that cannot load NVML.
type Driver struct{}

// Open always fails.
func Open() (*Driver, error) {
	return nil, fmt.Errorf("%w (only a Linux build with cgo can load one)", ErrNoDriver)
}

// Version is empty.
func (*Driver) Version() string { return "" }

// Incomplete is false.
func (*Driver) Incomplete() bool { return false }

// Discover finds nothing.
func (*Driver) Discover() (cards Cards, faults []string, err error) { return nil, nil, ErrNoDriver }

// Sample reads nothing.
func (*Driver) Sample(Cards) Sample { return nil }
