package planner

// Plan answers a [Problem]. Its slices run parallel to the problem's.
type Plan struct {
	Jobs     []Placement
	Services []Serving
}

// Placement is when and where a job runs, or why it does not.
type Placement struct {
	Start int
	Parts []Part // empty if the job is left out; whole nodes come first

	// Displaces lists the holds that must end before the job can take its parts.
	Displaces []int

	Obstacle Obstacle // why it is left out
	Group    int      // the limit in its way, when Obstacle is OverLimit
}

// Placed reports whether the job is in the plan.
func (p Placement) Placed() bool { return len(p.Parts) > 0 }

// Obstacle is the reason that a job is left out.
type Obstacle int

// Obstacles, from the most lasting to the least.
const (
	NoObstacle Obstacle = iota
	NoNode              // it would not fit even if the cluster were empty
	NoWindow            // no step lies between its earliest and latest start
	OverLimit           // one of its groups has no room at any start
	NoRoom              // other work is in the way
)

// Serving is where a service's replicas are.
type Serving struct {
	Replicas []Replica
	Unmet    []int // replicas missing at each step; nil if none are
}

// Replica stays on one node for steps [Start, End).
type Replica struct {
	Node       int
	Start, End int
}
