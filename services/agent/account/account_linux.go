package account

import (
	"errors"
	"runtime"

	"golang.org/x/sys/unix"
)

// impersonate changes one thread only, and never unlocks it, so that nothing else ever runs there.
func (a Account) impersonate(use func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := errors.Join(unix.Setgroups(a.Groups), unix.Setfsgid(a.GID), unix.Setfsuid(a.UID))
		if now, _ := unix.SetfsuidRetUid(a.UID); err == nil && now != a.UID { // the call itself reports no failure
			err = unix.EPERM
		}
		if err == nil {
			err = use()
		}
		result <- err
	}()
	return <-result
}

// HideProcess keeps other processes of its own account out of this one's environment, memory and open files.
func HideProcess() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
