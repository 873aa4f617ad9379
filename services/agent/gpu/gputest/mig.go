package gputest

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/stretchr/testify/require"
)

// Instance is a GPU instance of a GPU in MIG mode. For GPU-x its UUID is MIG-x-START, and its id is 13 less its start.
type Instance struct {
	Profile string
	Start   int
	// Compute is the slices of its compute instance, or zero if it has none.
	Compute int
}

func (d *Driver) instanceFile(uuid string, start int) string {
	return filepath.Join(d.dir, fmt.Sprintf("mig.%s.%d", uuid, start))
}

// Divide makes instances, as an administrator would.
func (d *Driver) Divide(uuid string, instances ...Instance) {
	for _, i := range instances {
		require.NoError(d.t, renameio.WriteFile(d.instanceFile(uuid, i.Start), fmt.Appendln(nil, i.Profile, i.Compute), 0o644, renameio.WithTempDir(d.dir)))
	}
}

// Instances are those that a GPU has now, by their starts.
func (d *Driver) Instances(uuid string) (instances []Instance) {
	for start := range 8 {
		if text, err := os.ReadFile(d.instanceFile(uuid, start)); err == nil {
			i := Instance{Start: start}
			_, err := fmt.Sscan(string(text), &i.Profile, &i.Compute)
			require.NoError(d.t, err)
			instances = append(instances, i)
		}
	}
	return instances
}
