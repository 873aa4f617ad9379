package doctor

import (
	"fmt"
	"io/fs"
	"os/exec"
	"strings"

	"github.com/allotproject/allot/services/agent/gpu"
	"github.com/allotproject/allot/services/agent/gpu/mps"
)

func migMode(root fs.FS, cards gpu.Cards, sample gpu.Sample) Finding {
	const c check = "mig"
	var layouts []string
	for _, card := range cards {
		reading := sample[card.UUID]
		if reading.Profiles == nil {
			continue
		}
		var usable []string
		for _, instance := range reading.Instances {
			if instance.UUID != "" {
				usable = append(usable, instance.Profile)
			}
		}
		if len(usable) == 0 {
			usable = []string{"no instance, so it needs --mig-on-demand"}
		}
		layouts = append(layouts, fmt.Sprintf("GPU %d has %s", card.Index, strings.Join(usable, ", ")))
	}
	if len(layouts) == 0 {
		return c.found(Skipped, "no GPU is in MIG mode")
	}
	detail := strings.Join(layouts, "; ")
	if _, _, err := gpu.OtherCapabilities(root, cards[0], gpu.Instance{}); err != nil {
		return c.found(Warning, "%s; but %v, so no cgroup keeps a job to its instance", detail, err).fix("Let the agent see the machine's own /proc.")
	}
	return c.found(OK, "%s", detail)
}

func mpsControl(wanted bool) Finding {
	const c check = "mps"
	if !wanted {
		return c.found(Skipped, "slices take turns")
	}
	path, err := exec.LookPath(mps.Control)
	if err != nil {
		return c.found(Failure, "%s is not on the PATH", mps.Control).fix("Install the driver's compute utilities, or leave out --slicing mps.")
	}
	return c.found(OK, "%s", path)
}
