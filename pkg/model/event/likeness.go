package event

import (
	"fmt"
	"hash/fnv"
	"path/filepath"
)

// Likeness is shared by a user's jobs of one name or, if they were given none, of one command.
type Likeness uint64

// Likeness is that of the jobs that the event admits.
func (e *JobAdmitted) Likeness() Likeness {
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q %q", e.User, e.Name)
	if len(e.Command) > 0 && (e.Name == Program(e.Command) || e.Name == filepath.Base(e.Command[0])) {
		fmt.Fprintf(hash, "%q", e.Command)
	}
	return Likeness(hash.Sum64())
}
