package state

import (
	"slices"

	"github.com/allotproject/allot/pkg/api"
)

// Dependency waits for the jobs From through To: one job, or an array's tasks.
type Dependency struct {
	From, To api.JobID
	// OK needs them to succeed, not just to finish.
	OK bool
}

// Task is a job's place in an array.
type Task struct {
	Array    api.JobID // the first task
	Throttle int
}

// idSet has a bit for each job, so it costs little to keep for ever.
type idSet []uint64

func (set idSet) has(id api.JobID) bool { return int(id/64) < len(set) && set[id/64]&(1<<(id%64)) != 0 }

func (set *idSet) add(id api.JobID) {
	for int(id/64) >= len(*set) {
		*set = append(*set, 0)
	}
	(*set)[id/64] |= 1 << (id % 64)
}

func (s *State) dependencies(ids []api.JobID, ok bool) (deps []Dependency) {
	for _, id := range ids {
		deps = append(deps, Dependency{From: id, To: max(id, s.Arrays[id]), OK: ok})
	}
	return deps
}

// resolve drops a job's dependencies that are met, and notes one that never will be.
func (s *State) resolve(job *Job) {
	var left []Dependency
	for _, dep := range job.After {
		for id := dep.From; dep.OK && id <= dep.To && job.BrokenBy == 0; id++ {
			if s.Unsuccessful.has(id) {
				job.BrokenBy = id
			}
		}
		if s.anyLive(dep) || job.BrokenBy != 0 {
			left = append(left, dep)
		}
	}
	job.After = left
}

func (s *State) anyLive(dep Dependency) bool {
	return slices.ContainsFunc([]Jobs{s.Running, s.Waiting}, func(jobs Jobs) bool {
		i, _ := jobs.Search(dep.From)
		return i < len(jobs) && jobs[i].ID <= dep.To
	})
}

// tellDependents follows the end of a job.
func (s *State) tellDependents(id api.JobID, succeeded bool) {
	if !succeeded {
		s.Unsuccessful.add(id)
	}
	s.Dependents = slices.DeleteFunc(s.Dependents, func(dependent api.JobID) bool {
		job := s.Waiting.Find(dependent)
		if job != nil && slices.ContainsFunc(job.After, func(dep Dependency) bool {
			return dep.From <= id && id <= dep.To && (!succeeded && dep.OK || !s.anyLive(dep))
		}) {
			s.amend(job, func() { s.resolve(job) })
		}
		return job == nil || len(job.After) == 0
	})
}
