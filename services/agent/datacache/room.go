package datacache

import (
	"fmt"
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// NoRoom is a dataset that does not fit.
type NoRoom struct {
	// Bytes is the least that it takes, and Cache the size of all.
	Bytes, Cache int64
}

func (e *NoRoom) Error() string {
	takes, cache := api.Size((e.Bytes+1<<20-1)>>20), api.Size(e.Cache>>20)
	if e.Bytes > e.Cache {
		return fmt.Sprintf("it takes at least %s, and the cache holds %s", takes, cache)
	}
	return fmt.Sprintf("it takes at least %s, and too much of the cache's %s is in use or kept for other work", takes, cache)
}

// staging is an order that is being carried out.
type staging struct {
	keep  []event.Origin
	bytes int64 // set aside for it
	done  chan struct{}
}

// reserve sets so many bytes aside in all.
func (c *Cache) reserve(st *staging, bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	st.bytes = 0
	if err := c.makeRoom(st.keep, bytes); err != nil {
		return err
	}
	st.bytes = bytes
	return nil
}

// makeRoom evicts the copies that were used least recently, or none if that would not be enough.
func (c *Cache) makeRoom(keep []event.Origin, bytes int64) error {
	excess, surplus := bytes-c.Bytes, len(c.entries)+len(c.staging)-maxCopies
	for _, st := range c.staging {
		excess += st.bytes
	}
	var idle []*entry
	for _, e := range c.entries {
		if excess += e.Bytes; !e.busy() && !slices.Contains(keep, e.Origin) {
			idle = append(idle, e)
		}
	}
	slices.SortFunc(idle, func(a, b *entry) int { return a.Used.Compare(b.Used) })
	count := 0
	for ; count < len(idle) && (excess > 0 || count < surplus); count++ {
		excess -= idle[count].Bytes
	}
	if excess > 0 {
		return &NoRoom{Bytes: bytes, Cache: c.Bytes}
	}
	for _, e := range idle[:count] {
		c.retire(e, "it made room")
	}
	return nil
}
