package cluster

import (
	"cmp"

	"github.com/allotproject/allot/pkg/api"
)

// Output bounds what a node keeps of what jobs print. It holds for administrators too, since the disk is everyone's.
type Output struct {
	// PerAttempt is the most of one attempt. Of more, the first and the latest half of that are kept. It defaults to 1G.
	PerAttempt api.Size `json:"per_attempt,omitempty"`
	// PerUser is the most of all of one user's attempts. The oldest goes first. It defaults to 10G.
	PerUser api.Size `json:"per_user,omitempty"`
}

// OutputLimits is Output with its defaults filled in.
func (c *Config) OutputLimits() Output {
	return Output{PerAttempt: cmp.Or(c.Output.PerAttempt, 1<<10), PerUser: cmp.Or(c.Output.PerUser, 10<<10)}
}
