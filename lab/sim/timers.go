package sim

import (
	"container/heap"
	"time"
)

type timer struct {
	at    time.Time
	order uint64 // keeps timers of one instant in the order in which they were set
	fire  func()
}

type timers []timer

func (t timers) Len() int      { return len(t) }
func (t timers) Swap(i, j int) { t[i], t[j] = t[j], t[i] }
func (t timers) Less(i, j int) bool {
	if c := t[i].at.Compare(t[j].at); c != 0 {
		return c < 0
	}
	return t[i].order < t[j].order
}
func (t *timers) Push(x any) { *t = append(*t, x.(timer)) }
func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

func (c *Cluster) after(d time.Duration, fire func()) {
	c.timersSet++
	heap.Push(&c.timers, timer{at: c.now.Add(d), order: c.timersSet, fire: fire})
}

// At acts at a time that is not past, before the services decide anything then.
func (c *Cluster) At(t time.Time, act func()) { c.after(t.Sub(c.now), act) }
