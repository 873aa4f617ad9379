package agent

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/supervisor"
	"github.com/allotproject/allot/pkg/api"
)

// hold is an attempt's hold on its GPUs, from just before it starts until just before its exit is reported.
type hold struct {
	api.Assignment
	folder supervisor.Folder
	// progress is the latest that could be read.
	progress float64
}

type holds map[event.AttemptID]*hold

// all are in the order of their jobs.
func (hs holds) all() []*hold {
	return slices.SortedFunc(maps.Values(hs), func(a, b *hold) int { return cmp.Or(cmp.Compare(a.Job, b.Job), a.Attempt-b.Attempt) })
}

// on are those that have a GPU, or a part of it.
func (hs holds) on(uuid string) (on []*hold) {
	for _, h := range hs {
		if slices.Contains(h.GPUs, uuid) {
			on = append(on, h)
		}
	}
	return on
}

func (d *devices) newHold(assignment api.Assignment) *hold {
	id := event.Assigned(assignment)
	d.holds[id] = &hold{Assignment: assignment, folder: d.agent.store.folder(id)}
	return d.holds[id]
}

// findHolds notes the attempts that an earlier agent left running.
func (d *devices) findHolds(ctx context.Context) error {
	latest, err := d.agent.Log.LatestAllocation(ctx, d.agent.Name)
	if latest == nil {
		return err
	}
	for _, assignment := range latest.Assignments {
		if conn, err := d.agent.store.folder(event.Assigned(assignment)).Adopt(); err == nil {
			conn.Close()
			d.newHold(assignment)
		}
	}
	return nil
}
