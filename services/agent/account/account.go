// Package account is the Unix account that a job runs as.
package account

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// Account is a user of the node.
type Account struct {
	Name, Home string
	UID, GID   int
	Groups     []int
	// Numbered says that it is from [IDs], so the node knows neither its name nor a home.
	Numbered bool `json:",omitempty"`
	// Confined says that the agent or other users' jobs have the account too, so a job must be kept apart from them.
	Confined bool `json:",omitempty"`
	// Closed are paths, without links, that a job must not read even where the account can.
	Closed []string `json:",omitempty"`
}

// ErrUnknown means that the node has no account of that name.
var ErrUnknown = errors.New("no such account")

// Lookup asks the node's name service, so it finds LDAP's accounts too.
func Lookup(name string) (Account, error) {
	found, err := user.Lookup(name)
	if _, unknown := errors.AsType[user.UnknownUserError](err); unknown {
		return Account{}, ErrUnknown
	} else if err != nil {
		return Account{}, err
	}
	groups, err := found.GroupIds()
	if err != nil {
		return Account{}, fmt.Errorf("listing its groups: %w", err)
	}
	// An id that could not be read must not pass for root's.
	var ids []int
	for _, text := range append([]string{found.Uid, found.Gid}, groups...) {
		id, err := strconv.Atoi(text)
		if err != nil {
			return Account{}, err
		}
		ids = append(ids, id)
	}
	return Account{Name: found.Username, Home: found.HomeDir, UID: ids[0], GID: ids[1], Groups: ids[2:]}, nil
}

// Own is this process's account, which in a container may have only a number.
func Own() Account {
	own := Account{Name: strconv.Itoa(os.Geteuid()), Home: "/", UID: os.Geteuid(), GID: os.Getegid()}
	own.Groups, _ = os.Getgroups()
	if found, err := user.Current(); err == nil {
		own.Name, own.Home = found.Username, found.HomeDir
	}
	return own
}

// IsRoot goes by the id, whatever the name.
func (a Account) IsRoot() bool { return a.UID == 0 }

// IsOwn reports whether this process already runs as the account.
func (a Account) IsOwn() bool { return a.UID == os.Geteuid() }

// Credential makes a new process the account's.
func (a Account) Credential() *syscall.Credential {
	if a.IsOwn() {
		return nil
	}
	credential := &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID)}
	for _, group := range a.Groups {
		credential.Groups = append(credential.Groups, uint32(group))
	}
	return credential
}

// Do calls use with no more access to files than the account has. On NFS that can be more than root's.
func (a Account) Do(use func() error) error {
	if a.IsOwn() {
		return use()
	}
	return a.impersonate(use)
}
