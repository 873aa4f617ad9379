package sim

import (
	"fmt"
	"time"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// Copy is one process of a service in a [Plane]. It has no lease, as when none can be had: only the fence restrains it.
type Copy struct {
	Name event.Writer
	// Skew is how far its machine's clock is ahead.
	Skew time.Duration
	// CutOff keeps it from every server that has the log. It goes on deciding from what it knew.
	CutOff bool

	plane    *Plane
	newCore  func() runner.Core
	core     runner.Core // nil while it is dead
	state    *state.State
	clock    runner.Clock
	began    time.Time
	received uint64 // the last request that the core was given
	due      bool
	wake     time.Time
}

// Alive is false until it is started, and after it is killed.
func (c *Copy) Alive() bool { return c.core != nil }

// Connected reports whether it can reach the log.
func (c *Copy) Connected() bool { return !c.CutOff && !c.plane.Down }

// Kill loses all that it had in memory.
func (c *Copy) Kill() { c.core, c.state = nil, nil }

// Start catches up with the log, from a snapshot unless that is nil. The error says why a snapshot was set aside.
func (c *Copy) Start(snapshot []byte) (err error) {
	p := c.plane
	c.core, c.state, c.began, c.due = c.newCore(), nil, p.Cluster.now, true
	if snapshot != nil {
		c.state, err = runner.Restore(c.core, snapshot, func(seq uint64) (event.Event, error) {
			if seq < 1 || seq > uint64(len(p.log)) {
				return nil, fmt.Errorf("there is no event %d", seq)
			}
			return p.log[seq-1], nil
		})
	}
	if c.state == nil {
		c.state = &state.State{}
	}
	c.Read(0)
	c.received = c.state.LastRequest
	var logged time.Time
	if seq := runner.LastDecision(c.state); seq > 0 {
		logged = p.log[seq-1].Head().Time
	}
	c.clock.Start(0, p.Cluster.now.Add(c.Skew), p.serverTime(), logged)
	return err
}

// Snapshot is its state and its core's memory, as a live service saves them.
func (c *Copy) Snapshot() ([]byte, error) { return runner.Snapshot(c.core, c.state) }

// Read folds whole appends until it is at most so many events behind.
func (c *Copy) Read(lag int) {
	folder, folds := c.core.(runner.Folder)
	for p, s := c.plane, c.state; c.Connected() && (int(s.Seq)+lag < len(p.log) || s.Seq > 0 && !p.ends[s.Seq]); c.due = true {
		if folds {
			folder.Fold(s, p.log[s.Seq])
		}
		s.Apply(p.log[s.Seq])
	}
}

// Observe gives the core the requests and the heartbeats that it can get. It is due every second or two.
func (c *Copy) Observe() {
	p, now := c.plane, c.now()
	if c.Connected() {
		c.clock.Compare(p.Cluster.now.Sub(c.began), p.serverTime())
	}
	if receiver, ok := c.core.(runner.Receiver); ok && c.Connected() {
		for _, request := range p.inbox[c.received:] {
			receiver.Receive(request)
			c.received, c.due = request.Seq, true
		}
	}
	if listener, ok := c.core.(runner.Listener); ok {
		for _, node := range p.Cluster.state.Nodes {
			if c.Connected() && !p.Cluster.agents[node.Name].cutOff {
				listener.Heartbeat(node.Name, now)
			}
		}
		listener.Listen(c.state, now, c.Connected())
		c.due = true
	}
}

// Decide calls the core, if a runner would. The proposal has no events if there is nothing to append.
func (c *Copy) Decide() Proposal {
	now := c.now()
	if !c.due && (c.wake.IsZero() || c.wake.After(now)) {
		return Proposal{}
	}
	d := c.core.Decide(c.state, now)
	c.wake, c.due = d.Wake, len(d.Events) > 0
	for _, e := range d.Events {
		event.Stamp(e, c.Name, now)
	}
	return Proposal{eventlog.Fence{Writer: c.Name, Last: c.state.Writers[c.Name]}, d.Events}
}

func (c *Copy) now() time.Time {
	now := c.plane.Cluster.now
	return c.clock.Read(now.Sub(c.began), now.Add(c.Skew))
}
