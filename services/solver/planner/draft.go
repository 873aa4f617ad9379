package planner

import "slices"

// task is something that the search moves: a job or, after all the jobs, a slot for a replica.
type task struct {
	*Job
	fleet       *fleet
	first, last int  // window of starts
	class       int  // counted from 0 without gaps
	service     int  // -1 for a job
	pinned      bool // it displaces others, or can never start

	// The search mixes these to put jobs in order. Density is value for each GPU and step.
	logDensity, logSteps, logGPUs float64
}

// spot is where a task is. Without parts it is off the board.
type spot struct {
	start, end int
	parts      []Part
}

func (s *spot) placed() bool { return len(s.parts) > 0 }

func (s *spot) overlaps(start, end int) bool { return s.start < end && start < s.end }

// set copies other into the parts that s already owns.
func (s *spot) set(other spot) {
	s.start, s.end, s.parts = other.start, other.end, append(s.parts[:0], other.parts...)
}

// draft is a plan that is being changed. Every change can be undone until it is committed.
type draft struct {
	*board
	*catalog
	spots   []spot
	onNode  [][]int // the tasks on each node that may be moved
	births  []int   // [service][step]: how many more replicas may start there
	score   score
	waiting bitSet // the ranks of the jobs that are off the board

	journal []change
	noted   []bool // by task: it is in the journal
	found   []Part // scratch
}

// change is where a task was at the last commit.
type change struct {
	task int
	was  spot
}

// newDraft takes over a board that holds a plan.
func newDraft(p *Problem, b *board, plan Plan) *draft {
	d := &draft{board: b, catalog: newCatalog(p, b.layout, plan), onNode: make([][]int, len(b.nodes))}
	d.spots, d.noted = make([]spot, len(d.tasks)), make([]bool, len(d.tasks))
	d.births, d.score.byClass, d.waiting = slices.Clone(d.birthLimits), make([]float64, len(d.epsilons)), newBitSet(len(d.ranked))
	for _, i := range d.ranked {
		d.waiting.add(d.rank[i])
	}
	for i, s := range d.spotsOf(plan) {
		if d.spots[i].set(s); s.placed() && !d.tasks[i].pinned {
			d.book(i, +1)
		}
	}
	return d
}

func (d *draft) clone() *draft {
	c := &draft{
		board: d.board.clone(), catalog: d.catalog, spots: cloneSpots(d.spots), onNode: make([][]int, len(d.onNode)),
		births: slices.Clone(d.births), waiting: slices.Clone(d.waiting), noted: make([]bool, len(d.noted)),
	}
	c.score.set(d.score)
	for n := range c.onNode {
		c.onNode[n] = slices.Clone(d.onNode[n])
	}
	return c
}

// cloneSpots copies spots with two allocations.
func cloneSpots(spots []spot) []spot {
	total := 0
	for i := range spots {
		total += max(1, len(spots[i].parts))
	}
	clones, parts := make([]spot, len(spots)), make([]Part, total)
	for i, s := range spots {
		size := max(1, len(s.parts))
		clones[i].parts, parts = parts[:0:size], parts[size:]
		clones[i].set(s)
	}
	return clones
}

// note saves a task's spot before its first change.
func (d *draft) note(i int) {
	if d.noted[i] {
		return
	}
	d.noted[i] = true
	d.journal = slices.Grow(d.journal, 1)[:len(d.journal)+1] // reuses the parts of an old entry
	entry := &d.journal[len(d.journal)-1]
	entry.task = i
	entry.was.set(d.spots[i])
}

// put places a task that is off the board.
func (d *draft) put(i int, at spot) {
	d.note(i)
	d.spots[i].set(at)
	d.take(at.parts, d.tasks[i].Groups, at.start, at.end)
	d.book(i, +1)
}

// lift takes a task off the board, if it is on it. Its spot keeps its steps.
func (d *draft) lift(i int) {
	if at := &d.spots[i]; at.placed() {
		d.note(i)
		d.release(at.parts, d.tasks[i].Groups, at.start, at.end)
		d.book(i, -1)
		at.parts = at.parts[:0]
	}
}

// book enters a task's spot in the indexes and the score, or with a sign of -1 strikes it out.
func (d *draft) book(i, sign int) {
	t, at := &d.tasks[i], &d.spots[i]
	for _, part := range at.parts {
		on := d.onNode[part.Node]
		if sign > 0 {
			d.onNode[part.Node] = append(on, i)
		} else {
			on[slices.Index(on, i)] = on[len(on)-1]
			d.onNode[part.Node] = on[:len(on)-1]
		}
	}
	if t.service >= 0 {
		d.births[t.service*d.steps+at.start] -= sign
		return
	}
	d.credit(&d.score, i, at.start, sign)
	if sign > 0 {
		d.waiting.remove(d.rank[i])
	} else {
		d.waiting.add(d.rank[i])
	}
}

func (d *draft) commit() {
	for _, c := range d.journal {
		d.noted[c.task] = false
	}
	d.journal = d.journal[:0]
}

// undo returns to the last commit.
func (d *draft) undo() {
	for _, c := range d.journal {
		if !d.spots[c.task].equal(c.was) {
			d.lift(c.task)
		}
	}
	for _, c := range d.journal {
		if c.was.placed() && !d.spots[c.task].placed() {
			d.put(c.task, c.was)
		}
	}
	d.commit()
}

func (s *spot) equal(other spot) bool {
	return s.start == other.start && s.end == other.end && slices.Equal(s.parts, other.parts)
}

// restore moves every task to a spot that it had, together with the others, in some draft of the same problem.
func (d *draft) restore(spots []spot) {
	for i := range spots {
		if !d.spots[i].equal(spots[i]) {
			d.lift(i)
		}
	}
	for i, at := range spots {
		if at.placed() && !d.spots[i].placed() {
			d.put(i, at)
		}
	}
	d.commit()
}
