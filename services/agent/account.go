package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/allotproject/allot/internal/account"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/supervisor"
)

// account is the one that the attempt runs as. The agent's own never stands in for one that was named.
func (t *attempt) account() (account.Account, error) {
	return t.agent.accountOf(t.job.Account, "user "+t.job.User)
}

// reader is on whose behalf the attempt's datasets are read.
func (t *attempt) reader() event.Reader { return event.ReaderOf(t.job.User, t.job.Account, t.job.Team) }

// readerAccount is the one that reads a dataset's source.
func (a *agent) readerAccount(reader event.Reader) (account.Account, error) {
	return a.accountOf(reader.Account, "its user")
}

func (a *agent) accountOf(mapped, user string) (account.Account, error) {
	name, own := cmp.Or(mapped, a.Site.DefaultAccount), account.Own()
	if name == "" {
		if own.IsRoot() && !a.Site.Personal {
			return own, supervisor.Refusef(`it would run as root on node %s; map %s under "accounts" in the cluster file, or start the agent with --default-account`, a.Name, user)
		}
		return own, nil
	}
	named, err := account.Lookup(name)
	switch {
	case errors.Is(err, account.ErrUnknown):
		return named, supervisor.Refusef(`node %s has no account %s; create it, or correct "accounts" in the cluster file`, a.Name, name)
	case err != nil:
		return named, fmt.Errorf("looking up account %s: %w", name, err)
	case !named.IsOwn() && !own.IsRoot():
		return named, supervisor.Refusef("the agent on node %s runs as %s, and must run as root to switch to account %s", a.Name, own.Name, name)
	}
	return named, nil
}

// letIn lets another account pass through the agent's folders to its own, but not list them.
func (t *attempt) letIn(as account.Account) error {
	a := t.agent
	if err := os.MkdirAll(a.Checkpoints, 0o711); err != nil || as.IsOwn() {
		return err
	}
	const pass = 0o011
	for _, dir := range []string{string(t.folder), a.Checkpoints} {
		for ; strings.HasPrefix(dir+"/", a.Site.Data+"/") && dir != "/"; dir = filepath.Dir(dir) {
			info, err := os.Stat(dir)
			if err == nil && info.Mode()&pass != pass {
				err = os.Chmod(dir, info.Mode()|pass)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
