package state

import (
	"cmp"
	"slices"
	"sort"

	"github.com/allotproject/allot/pkg/api"
)

// Task is a job's place in an array.
type Task struct {
	Array    api.JobID // the first task
	Throttle int       `json:",omitzero"`
	// Group is the one that it is in, or in whose window. It is zero once something has set the task apart.
	Group GroupID `json:",omitzero"`
	// Wait is its wait for its first attempt, which begins as its group's.
	Wait Wait `json:",omitzero"`
}

// GroupID is never used twice.
type GroupID uint64

// Group is tasks of one array that wait, have never run, and differ only in their ids.
//
// Its next few tasks, its window, are taken out of it and are jobs in [State.Waiting]. They stand for the rest wherever
// decisions are made. Unless it is [Job.Doomed], a group has a window.
type Group struct {
	// Like is each of its tasks, but for the ID.
	Like  Job
	Tasks Spans
	Count int // of Tasks
	// Window counts the tasks that are there now, and Passed those that have left it.
	Window, Passed int
	// Spokesman is the last task of the window to have been given a reason for waiting, which holds for the rest.
	Spokesman api.JobID
}

// Task makes up one of the group's tasks. Changing it changes nothing.
func (g *Group) Task(id api.JobID) *Job {
	job := g.Like
	job.ID = id
	return &job
}

// Backlog is the waiting tasks that have no record of their own.
type Backlog struct {
	Groups []*Group // by array and then id; none is empty
	Last   GroupID
}

// Count is the number of tasks.
func (b *Backlog) Count() (tasks int) {
	for _, g := range b.Groups {
		tasks += g.Count
	}
	return tasks
}

// Of lists an array's groups.
func (b *Backlog) Of(array api.JobID) []*Group { return b.Groups[b.beyond(array-1):b.beyond(array)] }

// Around lists the groups of the last array that begins at an id or before it, and has any.
func (b *Backlog) Around(id api.JobID) []*Group {
	if i := b.beyond(id); i > 0 {
		return b.Of(b.Groups[i-1].Like.Task.Array)
	}
	return nil
}

// beyond is the index of the first group whose array begins after an id.
func (b *Backlog) beyond(id api.JobID) int {
	return sort.Search(len(b.Groups), func(i int) bool { return b.Groups[i].Like.Task.Array > id })
}

// Find is the group that a task is in, or nil.
func (b *Backlog) Find(id api.JobID) *Group {
	for _, g := range b.Around(id) {
		if g.Tasks.Has(id) {
			return g
		}
	}
	return nil
}

// Behind is the group in whose window a job is, or nil.
func (b *Backlog) Behind(job *Job) *Group {
	if i, found := b.search(job.Task); found {
		return b.Groups[i]
	}
	return nil
}

func (b *Backlog) search(task Task) (int, bool) {
	if task.Group == 0 {
		return 0, false
	}
	return slices.BinarySearchFunc(b.Groups, task, func(g *Group, task Task) int {
		return cmp.Or(cmp.Compare(g.Like.Task.Array, task.Array), cmp.Compare(g.Like.Task.Group, task.Group))
	})
}

// task makes one up, or is nil if it is in no group.
func (b *Backlog) task(id api.JobID) *Job {
	if g := b.Find(id); g != nil {
		return g.Task(id)
	}
	return nil
}

func (b *Backlog) add(like Job, tasks Spans) *Group {
	b.Last++
	like.Task.Group = b.Last
	g := &Group{Like: like, Tasks: tasks}
	for _, span := range tasks {
		g.Count += int(span.To-span.From) + 1
	}
	b.Groups = slices.Insert(b.Groups, b.beyond(like.Task.Array), g)
	return g
}

// remove takes a task out of its group, and drops the group with its last.
func (b *Backlog) remove(g *Group, id api.JobID) {
	g.Tasks.remove(id)
	if g.Count--; g.Count == 0 {
		i, _ := b.search(g.Like.Task)
		b.Groups = removeAt(b.Groups, i)
	}
}

func (b Backlog) clone() Backlog {
	b.Groups = slices.Clone(b.Groups)
	for i, g := range b.Groups {
		b.Groups[i] = new(*g)
		b.Groups[i].Tasks = slices.Clone(g.Tasks)
	}
	return b
}
