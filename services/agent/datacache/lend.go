package datacache

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/account"
)

// Lend opens a copy that [Cache.Use] has given to one account to another, for which that one has read the source.
func (c *Cache) Lend(local Local, to account.Account) (Local, error) {
	c.mu.Lock()
	at := slices.IndexFunc(c.entries, func(e *entry) bool { return account.Within(local.Dir, e.dir) })
	if at < 0 {
		c.mu.Unlock()
		return local, errors.New("the copy of its dataset is gone")
	}
	e := c.entries[at]
	c.mu.Unlock()
	if e.filesFor(to) == local.Dir {
		return local, nil
	}
	st, err := c.begin(context.Background(), event.Order{Need: event.Need{Origin: e.Origin}})
	if err != nil {
		return local, err
	}
	defer c.end(e.Origin, st)
	return Local{Dir: e.filesFor(to), Path: filepath.Join(e.filesFor(to), e.File)}, e.share(context.Background(), to)
}
