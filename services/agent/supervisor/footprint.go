package supervisor

import (
	"context"
	"errors"

	"github.com/allotproject/allot/services/agent/cgroup"
	"github.com/allotproject/allot/services/agent/container"
	"github.com/allotproject/allot/services/agent/jobfolder"
)

// Footprint is what must be undone after an attempt. It is stored before any of it exists,
// so that an agent can undo it if the supervisor is killed.
type Footprint struct {
	Group     cgroup.Group
	Container *container.Container
	Scratch   string
	// Temp holds what a sandbox shows as /tmp.
	Temp   string
	Epilog Script
}

// erase returns only when no process of the attempt is left. Its error is the epilog's, or that of the scratch folder.
func (f Footprint) erase(folder Folder) error {
	if f.Container != nil {
		f.Container.Remove()
	}
	f.Group.Remove()
	return errors.Join(f.Epilog.run(context.Background(), folder, "epilog"), jobfolder.Remove(f.Scratch), jobfolder.Remove(f.Temp))
}
