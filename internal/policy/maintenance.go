package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// Plans of the future have each maintenance window as a hold on its nodes. The present instead narrows the nodes that
// each job may use, which also binds work that takes no whole GPU.

// stay is how long a node must be free of windows for a job to start there.
func (st *Standing) stay(job *state.Job) time.Duration {
	// Starting a job only to give it notice at once would help nobody.
	lead := leadTime(st.state, job) + noticeMargin
	switch stay := st.mayStay(job); {
	case job.Replica != nil:
		return handover(st.state, job) + noticeMargin
	case stay == 0:
		return lead + min(Remaining(job, st.now), st.state.Config.Settings().MinRuntime.Std())
	default:
		return max(lead, stay)
	}
}

// windowsBefore lists those that would cut a job short if it started now.
func (st *Standing) windowsBefore(job *state.Job) []state.Window {
	if len(st.state.Windows) == 0 {
		return nil
	}
	from := st.now
	if r := job.Reservation; r != nil && r.Purpose == event.Timed && from.Sub(r.Start).Abs() < noticeMargin {
		from = r.Start // it may have been booked to end just as a window begins
	}
	count, _ := slices.BinarySearchFunc(st.state.Windows, from.Add(st.stay(job)), func(w state.Window, end time.Time) int { return w.From.Compare(end) })
	return st.state.Windows[:count]
}

// narrowing names a list of nodes, less those of the first so many windows. The planner wants equal lists shared.
type narrowing struct {
	first          *int
	nodes, windows int
}

// task states a job that is to start now, on nodes that have no window in its way.
func (r *Round) task(job *state.Job, until time.Time) planner.Job {
	task, windows := r.grid.task(job, until), r.windowsBefore(job)
	if len(windows) == 0 || task.Nodes != nil && len(task.Nodes) == 0 {
		return task
	}
	key := narrowing{nodes: len(task.Nodes), windows: len(windows)}
	if task.Nodes != nil {
		key.first = &task.Nodes[0]
	}
	if r.narrowed == nil {
		r.narrowed = map[narrowing][]int{}
	}
	if r.narrowed[key] == nil {
		r.narrowed[key] = slices.DeleteFunc(r.nodesWhere(func(node *state.Node) bool {
			return !slices.ContainsFunc(windows, func(w state.Window) bool { return w.Covers(node.Name) })
		}), func(n int) bool { return task.Nodes != nil && !slices.Contains(task.Nodes, n) })
	}
	task.Nodes = r.narrowed[key]
	return task
}

// nodesIn lists those of a window's nodes that are present.
func (g *grid) nodesIn(w *state.Window) (nodes []int) {
	for _, name := range w.Nodes {
		if i, known := g.state.Nodes.Search(name); known && g.index[i] >= 0 {
			nodes = append(nodes, g.index[i])
		}
	}
	return nodes
}

// reopen gives the nodes that are in a window the size that they will have after it, so that they can be promised.
// None of their GPUs is free.
func (g *grid) reopen() {
	for i := range g.state.Windows {
		if !g.state.Windows[i].Begun {
			continue
		}
		for _, n := range g.nodesIn(&g.state.Windows[i]) {
			after := *g.nodes[n]
			after.Holds, after.Closures = nil, slices.DeleteFunc(slices.Clone(after.Closures), func(c api.Closure) bool { return c.Window != 0 })
			g.problem.Nodes[n].Withheld = len(after.Devices) - len(after.Free())
		}
	}
}

// addWindows holds the nodes for their windows. The first few are held from now: they cannot be used before, either.
func (g *grid) addWindows(fromNow int) {
	last := len(g.line) - 1
	horizon := g.line[last].Add(g.line[last].Sub(g.line[max(0, last-1)]))
	for i := range g.state.Windows {
		w := &g.state.Windows[i]
		hold := planner.Hold{Start: g.line.at(w.From), End: g.line.before(w.Until)}
		if i < fromNow {
			hold.Start = 0
		} else if !w.From.Before(horizon) {
			break
		}
		for _, n := range g.nodesIn(w) {
			hold.Parts = append(hold.Parts, part(n, g.problem.Nodes[n].GPUs))
		}
		if len(hold.Parts) > 0 {
			g.problem.Holds = append(g.problem.Holds, hold)
		}
	}
}

// windowInWay finds the window without which a job would start, or would have any node to wait for.
func (r *Round) windowInWay(job *state.Job, obstacle planner.Obstacle) *state.Window {
	windows := r.windowsBefore(job)
	if len(windows) == 0 || obstacle == planner.OverLimit {
		return nil
	}
	nowhere := obstacle == planner.NoNode
	if nowhere && r.capacityFor(job) < job.GPUs || !nowhere && !r.fitsFree(job) {
		return nil
	}
	for i := range windows {
		for _, n := range r.nodesIn(&windows[i]) {
			if node := r.nodes[n]; r.fitFor(job, node) && (nowhere || r.free[n] >= min(job.GPUs, len(node.Devices))) {
				return &windows[i]
			}
		}
	}
	return nil
}

// fitFor reports whether a job could use a node if that were open and empty.
func (r *Round) fitFor(job *state.Job, node *state.Node) bool {
	var service *state.Service
	if job.Replica != nil {
		service = r.state.Services.Find(job.Replica.Service)
	}
	return suits(job, node.Model()) && meets(node, &job.Terms) && r.dedication(node) == dedicationOf(service)
}

func (r *Round) capacityFor(job *state.Job) (gpus int) {
	for _, node := range r.nodes {
		if r.fitFor(job, node) {
			gpus += len(node.Devices)
		}
	}
	return gpus
}

func windowName(w *state.Window) string {
	return strings.TrimSuffix(fmt.Sprintf("maintenance window %d (%s)", w.ID, w.Reason), " ()")
}

func (r *Round) summarizeWindow(w *state.Window) string {
	if w.Begun {
		return fmt.Sprintf("its nodes are in %s, which ends %s", windowName(w), r.when(w.Until))
	}
	return fmt.Sprintf("it would not end before %s, %s", windowName(w), r.when(w.From))
}

// explainUpkeep names the window in a job's way, and the closed nodes that it could otherwise use.
func (r *Round) explainUpkeep(why *explanation, c *candidate) {
	if w := c.window; c.reason == api.WaitMaintenance {
		why.fact("the window takes %s for %s, and ends %s", some(w.Nodes), rough(w.Until.Sub(w.From)), r.when(w.Until))
		gap := w.From.Sub(r.now) - c.Grace.Std()
		if gap > time.Minute && r.mayStay(c.Job) > 0 {
			why.advise("set a time limit of at most %s, so that it ends before the window", api.Duration(gap.Truncate(time.Minute)))
			why.advise("make it preemptible and let it checkpoint, so that it can run until then")
		}
		return
	}
	if !slices.Contains([]api.WaitReason{api.WaitNoNode, api.WaitCapacity, api.WaitFragmentation, api.WaitResources}, c.reason) {
		return
	}
	shown := 0
	for _, node := range r.nodes {
		for i := range node.Closures {
			if closure := &node.Closures[i]; shown < named && r.fitFor(c.Job, node) {
				shown++
				why.fact("%s", describeClosure(node, closure))
			}
		}
	}
}
