package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

// TrialCommand is the hidden subcommand that must call [Trial] with its argument.
const TrialCommand = "try-sandbox"

// Support says why a sandbox cannot be had here: one that only hides, and one for a confined account.
type Support struct{ Hiding, Apart error }

// Probe finds out what works by trying it, once.
var Probe = sync.OnceValue(func() (s Support) {
	if s.Apart = try(Apart); s.Apart != nil {
		s.Hiding = try(Hiding)
	}
	return s
})

// Remedy says how to get namespaces, or do without them.
func Remedy() string {
	if os.Geteuid() == 0 {
		return `give each user an account, under "accounts" in the cluster file or by the agent's --account-ids`
	}
	return "run allot as root, or allow user namespaces (sysctl user.max_user_namespaces above 0, and on Ubuntu kernel.apparmor_restrict_unprivileged_userns=0)"
}

func try(kind Kind) error {
	runtime.LockOSThread() // see Kind.Start
	defer runtime.UnlockOSThread()
	var said strings.Builder
	command := &exec.Cmd{Args: []string{"allot", TrialCommand, string(kind)}, Env: []string{}, Stderr: &said}
	if err := kind.Start(command); err != nil {
		return fmt.Errorf("no namespaces: %w", cmp.Or(errors.Unwrap(err), err))
	}
	if err := command.Wait(); err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(strings.TrimPrefix(said.String(), "allot: ")), err.Error()))
	}
	return nil
}
