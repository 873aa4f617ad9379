package whatif

import (
	"time"

	"github.com/allotproject/allot/lab/trace"
)

// Outcome is what became of a world, in a replay or in fact.
type Outcome struct {
	Waits   []Wait
	Holds   []Hold
	LeftOut trace.Omissions
	// Capped counts, by team, the jobs that waited for a limit or for room in the guarantee.
	Capped map[string]int
}

// Wait is the time from when a job could first have run until its end, less its own work.
type Wait struct {
	Class
	time.Duration
}

// Hold is a time for which a job or a replica held GPUs.
type Hold struct {
	Period
	GPUs    float64
	Replica bool
	// Worked is the part of it that did work which was kept, and Yield the output of each hour of that.
	Worked Period
	Yield  float64
}

func (o *Outcome) waited(job *Job, ready, end time.Time) {
	if !job.Carried {
		o.Waits = append(o.Waits, Wait{job.class(), max(0, end.Sub(ready)-job.Program.Work)})
	}
}

func (o *Outcome) held(job *Job, held, worked Period) {
	o.Holds = append(o.Holds, Hold{Period: held, GPUs: job.GPUs, Worked: worked, Yield: float64(*job.Spec.Priority) * job.GPUs})
}

// gpuHours are those held in a period: in all, and by services.
func (o Outcome) gpuHours(p Period) (all, services float64) {
	for _, h := range o.Holds {
		hours := h.GPUs * h.within(p).Length().Hours()
		if all += hours; h.Replica {
			services += hours
		}
	}
	return all, services
}
