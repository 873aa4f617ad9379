package state

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/allotproject/allot/pkg/api"
)

// Dependency waits for one job, or for all of an array's tasks.
type Dependency struct {
	Span
	// OK needs them to succeed, not just to finish.
	OK bool
}

// Dependents lists the jobs and arrays that wait for a job or an array, each by its first id.
type Dependents struct{ AfterOK, AfterAny map[api.JobID][]api.JobID }

func (d *Dependents) add(dep Dependency, dependent api.JobID) {
	lists := &d.AfterAny
	if dep.OK {
		lists = &d.AfterOK
	}
	if *lists == nil {
		*lists = map[api.JobID][]api.JobID{}
	}
	(*lists)[dep.From] = append((*lists)[dep.From], dependent)
}

func (d Dependents) clone() Dependents {
	d = Dependents{maps.Clone(d.AfterOK), maps.Clone(d.AfterAny)}
	for _, lists := range []map[api.JobID][]api.JobID{d.AfterOK, d.AfterAny} {
		for id, list := range lists {
			lists[id] = slices.Clip(list)
		}
	}
	return d
}

// idSet has a bit for each job, so it costs little to keep for ever.
type idSet []uint64

// first is the lowest id of a span that is in the set, or zero.
func (set idSet) first(span Span) api.JobID {
	for id := max(0, span.From); id <= span.To && int(id/64) < len(set); id += 64 - id%64 {
		if word := set[id/64] >> (id % 64); word != 0 {
			if id += api.JobID(bits.TrailingZeros64(word)); id <= span.To {
				return id
			}
		}
	}
	return 0
}

func (set *idSet) add(id api.JobID) {
	for int(id/64) >= len(*set) {
		*set = append(*set, 0)
	}
	(*set)[id/64] |= 1 << (id % 64)
}

// Span is all the tasks of the array that begins at an id, or else that one job.
func (s *State) Span(first api.JobID) Span { return Span{first, max(first, s.Arrays[first])} }

// depend has a new job or array wait for those of some others that have not finished, and notes one that it never can meet.
func (s *State) depend(job *Job, ids []api.JobID, ok bool) {
	for _, id := range ids {
		dep := Dependency{s.Span(id), ok}
		if ok && job.BrokenBy == 0 {
			job.BrokenBy = s.Unsuccessful.first(dep.Span)
		}
		if job.BrokenBy != 0 {
			job.After = append(job.After, dep)
		} else if s.FirstLive(dep.Span) != 0 {
			job.After = append(job.After, dep)
			s.Dependents.add(dep, job.ID)
		}
	}
}

// FirstLive is the lowest job that has not finished, in a span that is within one array. It is zero if there is none.
func (s *State) FirstLive(span Span) (first api.JobID) {
	found := func(id api.JobID) { first, span.To = id, id }
	for _, jobs := range []Jobs{s.Running, s.Waiting} {
		if within := jobs.Within(span); len(within) > 0 {
			found(within[0].ID)
		}
	}
	for _, g := range s.Backlog.Around(span.From) {
		for part := range g.Tasks.Within(span) {
			found(part.From)
			break
		}
	}
	return first
}

// Sibling is the lowest other live task of a job's array, or zero if the job is the last of what was submitted with it.
func (s *State) Sibling(job *Job) api.JobID {
	all := s.Span(job.Submission())
	if earlier := s.FirstLive(Span{all.From, job.ID - 1}); earlier != 0 {
		return earlier
	}
	return s.FirstLive(Span{job.ID + 1, all.To})
}

// tellDependents follows the end of a job. Each dependent hears once: when what it waits for is over, or has failed it.
func (s *State) tellDependents(ended *Job, succeeded bool) {
	if !succeeded {
		s.Unsuccessful.add(ended.ID)
	}
	for _, awaited := range slices.Compact([]api.JobID{ended.Submission(), ended.ID}) {
		d := &s.Dependents
		if !succeeded {
			s.tell(d.AfterOK, awaited, func(job *Job) { job.BrokenBy = ended.ID })
		}
		if len(d.AfterOK[awaited])+len(d.AfterAny[awaited]) > 0 && s.FirstLive(s.Span(awaited)) == 0 {
			var dependent api.JobID
			var left []Dependency // which an array's tasks share
			met := func(job *Job) {
				if job.Submission() != dependent {
					dependent, left = job.Submission(), without(job.After, func(dep Dependency) bool { return dep.From == awaited })
				}
				job.After = left
			}
			s.tell(d.AfterOK, awaited, met)
			s.tell(d.AfterAny, awaited, met)
		}
	}
}

func (s *State) tell(lists map[api.JobID][]api.JobID, awaited api.JobID, change func(*Job)) {
	for _, dependent := range lists[awaited] {
		s.eachWaiting(dependent, func(job *Job, count int) {
			if job.BrokenBy == 0 {
				s.amend(job, count, func() { change(job) })
			}
		})
	}
	delete(lists, awaited)
}
