//go:build !linux

package container

import (
	"errors"

	"github.com/allotproject/allot/services/agent/account"
)

func pin(mount Mount, _ account.Account, _ string) (_ Mount, actual string, err error) {
	return mount, "", errors.ErrUnsupported
}

func unpinAll(string) {}
