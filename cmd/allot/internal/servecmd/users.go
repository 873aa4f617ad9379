package servecmd

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/natsd"
	"github.com/allotproject/allot/internal/runner"
)

// keepUsers gives everyone whom the configuration names a password and an env file, now and after each change.
// It calls ready once that is first done.
func (c *localCluster) keepUsers(ctx context.Context, env runner.Env, ready func() error) error {
	changes, err := env.Log.Conn().SubscribeSync("allot.events.cluster.configured")
	if err != nil {
		return err
	}
	if err := c.admitUsers(ctx); err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}
	for {
		if _, err := changes.NextMsgWithContext(ctx); err != nil {
			return err
		}
		if err := c.admitUsers(ctx); err != nil && ctx.Err() == nil {
			c.logger.Warn("could not update the users", "error", err)
		}
	}
}

func (c *localCluster) admitUsers(ctx context.Context) error {
	raw, err := c.admin.Config(ctx)
	if err != nil {
		return err
	}
	c.config = &cluster.Config{}
	if err := json.Unmarshal(raw, c.config); err != nil {
		return err
	}
	accounts := c.settings.Accounts(c.config)
	if err := c.dir.Save(c.settings); err != nil {
		return err
	}
	if err := c.server.SetAccounts(accounts); err != nil {
		return err
	}
	files, _ := filepath.Glob(c.dir.EnvFile("*"))
	for _, file := range files {
		if user := strings.TrimSuffix(filepath.Base(file), ".env"); !slices.ContainsFunc(accounts, func(a natsd.Account) bool { return a.User == user }) {
			_ = os.Remove(file)
		}
	}
	for _, account := range accounts { // the administrator's, which says that all is ready, comes last
		if err := c.dir.WriteURL(account.User, c.server.URL(account)); err != nil {
			return err
		}
	}
	return nil
}
