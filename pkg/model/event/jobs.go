package event

import "github.com/allotproject/allot/pkg/api"

// JobsOf lists the jobs that an event is about.
func JobsOf(e Event) (jobs []api.JobID) {
	switch e := e.(type) {
	case *JobAdmitted:
		for id := e.Job; id <= e.Last(); id++ {
			jobs = append(jobs, id)
		}
	case *Allocation:
		for _, a := range e.Assignments {
			jobs = append(jobs, a.Job)
		}
	case *JobCancelling:
		return append([]api.JobID{e.Job}, e.Jobs...)
	case *JobChanged:
		return e.Jobs
	case *JobWaiting:
		return []api.JobID{e.Job}
	case *JobExtended:
		return []api.JobID{e.Job}
	case *JobReserved:
		return []api.JobID{e.Job}
	case *JobPredicted:
		return []api.JobID{e.Job}
	case *JobProfiled:
		return []api.JobID{e.Job}
	case *JobDuplicate:
		return []api.JobID{e.Job}
	case *ReplicaAdded:
		return []api.JobID{e.Replica}
	case *ReplicaRetired:
		return []api.JobID{e.Replica}
	case *PairObserved:
		return []api.JobID{e.Pair[0].Job, e.Pair[1].Job}
	case interface{ attempt() AttemptID }:
		return []api.JobID{e.attempt().Job}
	}
	return jobs
}

func (id AttemptID) attempt() AttemptID { return id }
