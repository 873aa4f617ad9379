//go:build !linux

package account

import "errors"

func (Account) impersonate(func() error) error {
	return errors.New("only on Linux can a job run as another account")
}

// HideProcess does nothing but on Linux.
func HideProcess() {}
