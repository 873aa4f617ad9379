package rules

import (
	"fmt"
)

// Bound is the most GPUs that some jobs may hold.
type Bound struct {
	Team        string
	User        string
	Model       string
	Interactive bool
	Bookable    bool // it is the guarantee, as it bounds timed jobs
	GPUs        int
}

func (l Bound) String() string {
	switch {
	case l.Interactive:
		return fmt.Sprintf("%s's limit of %d GPUs for interactive jobs", l.User, l.GPUs)
	case l.User != "":
		return fmt.Sprintf("%s's limit of %d GPUs in team %s", l.User, l.GPUs, l.Team)
	case l.Model != "":
		return fmt.Sprintf("team %s's limit of %d %s GPUs", l.Team, l.GPUs, l.Model)
	}
	return fmt.Sprintf("team %s's limit of %d GPUs", l.Team, l.GPUs)
}
