package gpu

import (
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/mig"
	"github.com/allotproject/allot/pkg/api"
)

// Sample is how a machine's GPUs were at one moment, by UUID.
type Sample map[string]Reading

// Reading is how one GPU was.
type Reading struct {
	api.GPUUsage
	// Fault says why it must be given no work. Broken says that the work on it cannot be trusted either.
	Fault  string
	Broken bool
	// Uncorrected counts the ECC errors that could not be corrected since the driver was loaded. Nil is unknown.
	Uncorrected *int
	// Profiles and Instances are those of a GPU in MIG mode.
	Profiles  []mig.Profile
	Instances []Instance
	// Processes compute on it, in the order of their ids. Those that only draw, like a desktop, are not among them.
	Processes []Process
}

// Usage is the part of a sample that is worth sending on.
func (s Sample) Usage(devices []event.Device) map[string]api.GPUUsage {
	usage := make(map[string]api.GPUUsage, len(devices))
	for _, device := range devices {
		usage[device.UUID] = s[device.UUID].GPUUsage
	}
	return usage
}

// Occupant names what holds the GPU's memory, or nothing if it is vacant. Processes with an ignored name do not count.
// The words stay the same for as long as the occupant does.
func (r Reading) Occupant(device event.Device, ignored []string) string {
	for _, process := range r.Processes {
		if !slices.Contains(ignored, process.Name) {
			return process.String()
		}
	}
	// The driver lists no process of another PID namespace. A tenth is more than it, or a desktop, keeps for itself.
	if len(r.Processes) == 0 && r.MemoryUsedMiB != nil && *r.MemoryUsedMiB > device.MemoryMiB/10 {
		return "a process that the driver does not name"
	}
	return ""
}

// Process is one that uses a GPU. Name and Owner are empty if it cannot be seen from here.
type Process struct {
	ID          int
	Name, Owner string
	// Utilization and MemoryMiB are its own part of the GPU's, or nil where the driver does not tell.
	Utilization *float64
	MemoryMiB   *int
}

func (p Process) String() string {
	if p.Name == "" {
		return fmt.Sprint("process ", p.ID)
	}
	return fmt.Sprintf("process %d (%s, of %s)", p.ID, p.Name, p.Owner)
}

// FindProcess looks one up. It leaves out the arguments, which may hold secrets.
func FindProcess(id int) Process {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
	process := Process{ID: id}
	for line := range strings.Lines(string(status)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); key {
		case "Name":
			process.Name = value
		case "Uid":
			uid, _, _ := strings.Cut(value, "\t")
			process.Owner = accountName(uid)
		}
	}
	return process
}

func accountName(uid string) string {
	if account, err := user.LookupId(uid); err == nil {
		return account.Username
	}
	return "user " + uid
}
