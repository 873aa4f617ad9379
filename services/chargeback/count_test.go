package chargeback_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// count is the ledger's naive twin. It uses neither the ledger nor the state: it visits every GPU between every two
// events. Its times are in thousandths of a GPU times milliseconds.
type count struct {
	now     int64
	nodes   map[string]*countedNode
	windows map[api.WindowID][]string
	slices  map[event.AttemptID][]slice
	started map[event.AttemptID]time.Time

	held, credited map[api.JobID]int64
	capacity, down int64
	seen           map[string]int // what the run has covered
}

type countedNode struct {
	devices          []event.Device
	silent, cordoned bool
	windows          map[api.WindowID]bool
	holds            map[event.AttemptID]api.Assignment
	known            map[event.AttemptID]bool
}

type slice struct {
	node            *countedNode
	from, to, milli int64
}

func newCount() *count {
	return &count{
		nodes: map[string]*countedNode{}, windows: map[api.WindowID][]string{}, slices: map[event.AttemptID][]slice{},
		started: map[event.AttemptID]time.Time{}, held: map[api.JobID]int64{}, credited: map[api.JobID]int64{}, seen: map[string]int{},
	}
}

func (c *count) advance(to int64) {
	if to == c.now {
		return
	}
	for _, node := range c.nodes {
		for _, device := range node.devices {
			c.visit(node, device, to)
		}
	}
	c.now = to
}

func (c *count) visit(node *countedNode, device event.Device, to int64) {
	holders := slices.DeleteFunc(slices.Collect(maps.Values(node.holds)), func(a api.Assignment) bool { return !slices.Contains(a.GPUs, device.UUID) })
	free := int64(1000)
	for _, a := range holders {
		milli := cmp.Or(int64(a.Slice.Milli), 1000/int64(len(holders)))
		c.slices[event.Assigned(a)] = append(c.slices[event.Assigned(a)], slice{node, c.now, to, milli})
		c.held[a.Job] += milli * (to - c.now)
		free -= milli
	}
	c.capacity += 1000 * (to - c.now)
	if node.closed() || device.Withheld != "" {
		c.down += free * (to - c.now)
	}
}

func (n *countedNode) closed() bool { return n.silent || n.cordoned || len(n.windows) > 0 }

// takeBack uncounts what an attempt held on a node between two times, which are at one end of its run.
func (c *count) takeBack(id event.AttemptID, node string, from, to int64, down bool) {
	for i, s := range c.slices[id] {
		cut := min(to, s.to) - max(from, s.from)
		if s.node != c.nodes[node] || cut <= 0 {
			continue
		}
		if c.held[id.Job] -= s.milli * cut; down {
			c.down += s.milli * cut
		}
		if from == 0 {
			c.slices[id][i].from += cut
		} else {
			c.slices[id][i].to -= cut
		}
	}
}

func (c *count) after(e event.Event) {
	c.advance(e.Head().Time.UnixMilli())
	c.upkeep(e)
	switch e := e.(type) {
	case *event.Allocation:
		for _, a := range e.Assignments {
			if node, id := c.nodes[e.Node], event.Assigned(a); !node.known[id] {
				node.known[id], node.holds[id] = true, a
				c.cover(a)
			}
		}
	case *event.AttemptStarted:
		c.started[e.AttemptID] = cmp.Or(c.started[e.AttemptID], e.Time.Add(-e.Age.Std()))
		if _, holds := c.nodes[e.Node].holds[e.AttemptID]; holds && e.Version >= 3 {
			c.takeBack(e.AttemptID, e.Node, 0, e.Time.Add(-e.Age.Std()).UnixMilli(), false)
		}
	case *event.AttemptExited:
		if _, holds := c.nodes[e.Node].holds[e.AttemptID]; holds {
			c.takeBack(e.AttemptID, e.Node, e.Time.Add(-e.Age.Std()).UnixMilli(), c.now, c.nodes[e.Node].closed())
		}
		delete(c.nodes[e.Node].holds, e.AttemptID)
	case *event.JobRequeued:
		c.seen[string(e.Cause)]++
		if e.Cause == event.Failure || e.Kept > 0 && e.Lost == 0 {
			return
		}
		var saved int64
		if e.Kept > 0 {
			saved = c.started[e.AttemptID].Add(e.Kept.Std()).UnixMilli()
		}
		for _, s := range c.slices[e.AttemptID] {
			c.credited[e.Job] += s.milli * max(0, s.to-max(s.from, saved))
		}
	}
}

func (c *count) cover(a api.Assignment) {
	for what, is := range map[string]bool{
		"pair": a.Joins != 0, "gang": a.Gang.Size > 1, "fraction": a.Slice.Milli == 250, "mig": a.Slice.Milli == 142,
	} {
		if is {
			c.seen[what]++
		}
	}
}

func (c *count) upkeep(e event.Event) {
	switch e := e.(type) {
	case *event.NodeRegistered:
		if c.nodes[e.Node] == nil {
			c.nodes[e.Node] = &countedNode{windows: map[api.WindowID]bool{}, holds: map[event.AttemptID]api.Assignment{}, known: map[event.AttemptID]bool{}}
		}
		c.nodes[e.Node].devices, c.nodes[e.Node].silent = e.Devices, false
	case *event.NodeJudged:
		if c.nodes[e.Node].silent = e.State != api.NodeReady; e.State == api.NodeLost {
			c.seen["lost"]++
			for id := range c.nodes[e.Node].holds {
				c.takeBack(id, e.Node, e.SilentSince.UnixMilli(), c.now, true)
			}
			clear(c.nodes[e.Node].holds)
		}
	case *event.NodeCordoned:
		c.nodes[e.Node].cordoned = e.Action != api.ActionUncordon
	case *event.NodeSuspected:
		c.nodes[e.Node].cordoned = true
	case *event.MaintenanceScheduled:
		c.windows[e.ID] = e.Nodes
	case *event.MaintenanceBegan:
		c.seen["window"]++
		for _, name := range c.windows[e.Window] {
			c.nodes[name].windows[e.Window] = true
		}
	case *event.MaintenanceEnded:
		for _, node := range c.nodes {
			delete(node.windows, e.Window)
		}
	}
}

// inHours has nine decimals, which tell a millisecond of the smallest slice.
func inHours(time int64) json.Number {
	return json.Number(decimal.NewFromInt(time).DivRound(decimal.NewFromInt(3_600_000_000), 9).String())
}
