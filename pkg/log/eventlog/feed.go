package eventlog

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/allotproject/allot/pkg/model/event"
)

const (
	// A feed keeps this many bytes of what it has read, and reads up to half as far ahead of its quickest follower.
	feedBytes = 8 << 20
	// A feed with over so many events still to read is replaying. It then waits for any follower that is fewer behind,
	// unless that has not moved for a while, since reading the log twice would slow them all.
	replayEvents   = 50_000
	replayPatience = 2 * time.Second

	moment = 2 * time.Millisecond
)

// feeds let the services of one process read and decode the log once. A follower takes from the oldest feed that has
// its place, and starts another if none has. So followers merge as they catch up, and a slow one holds up none that has.
type feeds struct {
	mu     sync.Mutex
	all    []*feed
	places []*place
}

// place is how far a follower has got, and since when.
type place struct {
	after uint64
	since time.Time
}

// feed is one consumer of the log. All its fields are under the lock of [feeds].
type feed struct {
	start   uint64 // the sequence before the first of its appends
	appends []appended
	// read and taken count bytes from its beginning.
	read, taken int64
	full        bool // its reader waits for more to be taken
	announcing  bool // its followers are about to be woken
	err         error
	followers   int
	stop        context.CancelFunc
	changed     sync.Cond
}

// appended is the events of one append, the sequence of the last, and how many bytes their feed had read with them.
type appended struct {
	events []event.Event
	last   uint64
	read   int64
}

// Follow hands every event after a sequence to fold, in order, until ctx ends or the log proves unreadable. Events that
// were appended together arrive together, so nobody sees half of a decision. Other followers get the same values, so
// none may change them.
func (l *Log) Follow(ctx context.Context, after uint64, fold func([]event.Event)) error {
	const handful = 256 // events, so that a fold that catches up does not keep its lock for long
	var f *feed
	fs := &l.feeds
	defer context.AfterFunc(ctx, fs.wakeAll)()
	fs.mu.Lock()
	defer fs.mu.Unlock()
	at := &place{after, time.Now()}
	fs.places = append(fs.places, at)
	defer func() {
		fs.leave(f)
		fs.places = slices.DeleteFunc(fs.places, func(other *place) bool { return other == at })
	}()
	for ctx.Err() == nil {
		f = l.choose(f, at.after)
		var events []event.Event
		for i := f.next(at.after); i < len(f.appends) && len(events) < handful; i++ {
			events, f.taken = append(events, f.appends[i].events...), max(f.taken, f.appends[i].read)
		}
		switch {
		case len(events) > 0:
			if f.read-f.taken < feedBytes/2 && f.full {
				f.changed.Broadcast()
			}
			fs.mu.Unlock()
			fold(events)
			fs.mu.Lock()
			*at = place{events[len(events)-1].Head().Seq, time.Now()}
		case f.err != nil:
			return f.err
		default:
			f.changed.Wait()
		}
	}
	return ctx.Err()
}

// next is the index of the append that follows a sequence.
func (f *feed) next(after uint64) int {
	return sort.Search(len(f.appends), func(i int) bool { return f.appends[i].last > after })
}

func (f *feed) has(after uint64) bool {
	i := f.next(after)
	return after == f.start || i > 0 && f.appends[i-1].last == after
}

// choose moves a follower to the feed that suits it now.
func (l *Log) choose(current *feed, after uint64) *feed {
	fs := &l.feeds
	i := slices.IndexFunc(fs.all, func(f *feed) bool { return f.has(after) })
	if i < 0 {
		i, fs.all = len(fs.all), append(fs.all, l.startFeed(after))
	}
	chosen := fs.all[i]
	if chosen != current {
		chosen.followers++
		fs.leave(current)
	}
	return chosen
}

func (fs *feeds) leave(f *feed) {
	if f == nil {
		return
	}
	if f.followers--; f.followers == 0 {
		f.stop()
		f.changed.Broadcast()
		fs.all = slices.DeleteFunc(fs.all, func(other *feed) bool { return other == f })
	}
}

func (fs *feeds) wakeAll() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.all {
		f.changed.Broadcast()
	}
}

func (l *Log) startFeed(after uint64) *feed {
	ctx, stop := context.WithCancel(context.Background())
	f, mu := &feed{start: after, stop: stop}, &l.feeds.mu
	f.changed.L = mu
	go func() {
		err := l.read(ctx, after, func(events []event.Event, size int, pending uint64) {
			mu.Lock()
			defer mu.Unlock()
			for f.full = true; f.read-f.taken >= feedBytes/2 && ctx.Err() == nil; {
				f.changed.Wait()
			}
			for f.full = false; pending > replayEvents && l.feeds.wouldLeaveBehind(f, size) && ctx.Err() == nil; {
				mu.Unlock()
				time.Sleep(moment)
				mu.Lock()
			}
			f.add(events, size)
			f.announce(pending > 0)
		})
		mu.Lock()
		defer mu.Unlock()
		f.err = err
		f.changed.Broadcast()
	}()
	return f
}

// wouldLeaveBehind reports whether adding so many bytes to a feed drops what a follower that is worth waiting for needs.
func (fs *feeds) wouldLeaveBehind(f *feed, size int) bool {
	var start uint64
	for i := 0; i < len(f.appends) && f.read+int64(size)-f.appends[i].read > feedBytes; i++ {
		start = f.appends[i].last
	}
	return slices.ContainsFunc(fs.places, func(p *place) bool {
		return p.after < start && start-p.after < replayEvents && time.Since(p.since) < replayPatience
	})
}

// add takes an append, and drops the oldest of those that a follower has had.
func (f *feed) add(events []event.Event, size int) {
	f.read += int64(size)
	f.appends = append(f.appends, appended{events, events[len(events)-1].Head().Seq, f.read})
	for f.read-f.appends[0].read > feedBytes && f.appends[0].read <= f.taken {
		f.start, f.appends[0] = f.appends[0].last, appended{}
		f.appends = f.appends[1:]
	}
}

// announce wakes the followers. While more is on its way it does so a moment later, since waking them for each event
// of a replay costs more than their folds.
func (f *feed) announce(more bool) {
	switch {
	case !more:
		f.changed.Broadcast()
	case !f.announcing:
		f.announcing = true
		time.AfterFunc(moment, func() {
			f.changed.L.Lock()
			defer f.changed.L.Unlock()
			f.announcing = false
			f.changed.Broadcast()
		})
	}
}
