package eventlog

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/allotproject/allot/internal/event"
)

// A feed keeps this many bytes of what it has read, and reads up to half as far ahead of its quickest follower.
const feedBytes = 8 << 20

// feeds let the services of one process read and decode the log once. A follower takes from the oldest feed that has
// its place, and starts another if none has. So followers merge as they catch up, and a slow one holds up no other.
type feeds struct {
	mu  sync.Mutex
	all []*feed
}

// feed is one consumer of the log. All its fields are under the lock of [feeds].
type feed struct {
	start   uint64 // the sequence before the first of its appends
	appends []appended
	// read and taken count bytes from its beginning.
	read, taken int64
	full        bool // its reader waits for more to be taken
	err         error
	followers   int
	stop        context.CancelFunc
	changed     sync.Cond
}

// appended is the events of one append, and how many bytes their feed had read with them.
type appended struct {
	events []event.Event
	read   int64
}

func (a appended) last() uint64 { return a.events[len(a.events)-1].Head().Seq }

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
	defer func() { fs.leave(f) }()
	for ctx.Err() == nil {
		f = l.choose(f, after)
		var events []event.Event
		for i := f.next(after); i < len(f.appends) && len(events) < handful; i++ {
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
			after = events[len(events)-1].Head().Seq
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
	return sort.Search(len(f.appends), func(i int) bool { return f.appends[i].last() > after })
}

func (f *feed) has(after uint64) bool {
	i := f.next(after)
	return after == f.start || i > 0 && f.appends[i-1].last() == after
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
		err := l.read(ctx, after, func(events []event.Event, size int) {
			mu.Lock()
			defer mu.Unlock()
			for f.full = true; f.read-f.taken >= feedBytes/2 && ctx.Err() == nil; {
				f.changed.Wait()
			}
			f.full, f.read = false, f.read+int64(size)
			for f.appends = append(f.appends, appended{events, f.read}); f.read-f.appends[0].read > feedBytes && f.appends[0].read <= f.taken; {
				f.start, f.appends[0] = f.appends[0].last(), appended{}
				f.appends = f.appends[1:]
			}
			f.changed.Broadcast()
		})
		mu.Lock()
		defer mu.Unlock()
		f.err = err
		f.changed.Broadcast()
	}()
	return f
}
