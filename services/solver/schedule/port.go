package schedule

import (
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/state"
)

// Gangs meet on ports below those that Linux hands out by itself, which start at 32768.
const firstGangPort, gangPorts = 20000, 9000

// gangPort is one that no other gang on the leader has. It varies with the time, so that a gang that finds its port
// taken by some other program has another at its next attempt.
func gangPort(job api.JobID, now time.Time, leader *state.Node, added []api.Assignment) int {
	others := slices.Concat(leader.Holds, added)
	for i := uint64(job) + uint64(now.UnixMilli()); ; i++ {
		port := firstGangPort + int(i%gangPorts)
		if !slices.ContainsFunc(others, func(a api.Assignment) bool { return a.Gang.Port == port }) {
			return port
		}
	}
}
