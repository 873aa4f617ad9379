package supervisor

import "github.com/allotproject/allot/pkg/api"

// Terms say what ends an attempt, apart from its agent's notices.
type Terms struct {
	// Notice is given if the supervisor itself is told to stop, as when the machine shuts down.
	Notice api.Notice
}
