package planner

import "slices"

// putEarliest gives a job that is off the board its first start in [first, last], if there is one.
func (d *draft) putEarliest(i, first, last int) bool {
	t := &d.tasks[i]
	start, parts := d.earliest(t.Job, t.fleet, first, last, d.found[:0])
	if d.found = parts; len(parts) > 0 {
		d.put(i, spot{start, min(d.steps, start+t.Length()), parts})
	}
	return len(parts) > 0
}

// fill gives each waiting job of a list, in turn, its earliest start.
func (d *draft) fill(order []int) {
	for _, i := range order {
		if !d.spots[i].placed() {
			d.putEarliest(i, d.tasks[i].first, d.tasks[i].last)
		}
	}
}

// settle moves jobs earlier and adds waiting ones, until no job could start sooner without moving another.
func (d *draft) settle() {
	order := slices.Clone(d.ranked)
	slices.SortStableFunc(order, func(a, b int) int { return d.spots[a].start - d.spots[b].start })
	for before := -1; before != d.score.earliness; {
		before = d.score.earliness
		for _, i := range order {
			if at := d.spots[i]; at.placed() && at.start > d.tasks[i].first {
				d.advance(i)
			}
		}
		if before == d.score.earliness {
			d.fill(d.ranked)
		}
		d.commit()
	}
}

func (d *draft) advance(i int) {
	d.commit()
	d.lift(i)
	if !d.putEarliest(i, d.tasks[i].first, d.spots[i].start-1) {
		d.undo()
	}
}
