package trace

import (
	"fmt"

	"github.com/allotproject/allot/pkg/text/wording"
)

// Omission counts the jobs that were left out for one reason.
type Omission struct {
	Reason string `json:"reason"`
	Jobs   int    `json:"jobs"`
	// First is the id of the first of them.
	First string `json:"first"`
}

// Omissions are in the order in which their reasons came up.
type Omissions []Omission

// Add counts a job.
func (o *Omissions) Add(id, reason string) {
	for i := range *o {
		if (*o)[i].Reason == reason {
			(*o)[i].Jobs++
			return
		}
	}
	*o = append(*o, Omission{Reason: reason, Jobs: 1, First: id})
}

// Jobs is how many were left out in all.
func (o Omissions) Jobs() (n int) {
	for _, omission := range o {
		n += omission.Jobs
	}
	return n
}

// Notes has a sentence for each reason, which begins with words like "Skipped".
func (o Omissions) Notes(beginning string) (notes []string) {
	for _, each := range o {
		notes = append(notes, fmt.Sprintf("%s %s: %s (the first is %s).", beginning, wording.Count(each.Jobs, "job"), each.Reason, each.First))
	}
	return notes
}
