//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

var errLinuxOnly = errors.New("only Linux has them")

// Start fails but on Linux.
func (Kind) Start(*exec.Cmd) error { return errLinuxOnly }

// Enter fails but on Linux.
func (*Plan) Enter(string) (*Cell, error) { return nil, errLinuxOnly }

// WithShm fails but on Linux.
func WithShm(string, func() error) error { return errLinuxOnly }

// Trial fails but on Linux.
func Trial(Kind) error { return errLinuxOnly }
