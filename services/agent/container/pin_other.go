//go:build !linux

package container

import (
	"errors"

	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/services/agent/account"
)

func pin(mount spec.Mount, _ account.Account, _ string) (_ spec.Mount, actual string, err error) {
	return mount, "", errors.ErrUnsupported
}

func unpinAll(string) {}
