package cluster

import (
	"cmp"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
)

// Sharing lets two one-GPU jobs share a GPU while work waits.
type Sharing struct {
	Enabled bool `json:"enabled,omitempty"`
	// Floor is the least of its speed that each must keep while both teams are fully assured. It defaults to 0.7.
	Floor float64 `json:"floor,omitempty"`
	// Window is the time over which speeds are measured. It defaults to 1m.
	Window api.Duration `json:"window,omitempty"`
}

// OrDefaults fills in what is left out.
func (s Sharing) OrDefaults() Sharing {
	return Sharing{Enabled: s.Enabled, Floor: cmp.Or(s.Floor, 0.7), Window: cmp.Or(s.Window, api.Duration(time.Minute))}
}

func (s Sharing) check() error {
	if s.Floor != 0 && (s.Floor < 0.5 || s.Floor > 1) {
		return document.Invalid("sharing.floor", "got %v; want 0.5 to 1, since below half speed two jobs do better in turn", s.Floor)
	}
	return checkPeriod("sharing.window", s.Window)
}
