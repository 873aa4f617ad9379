package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/allotproject/allot/internal/gpu"
)

// DefaultSampleInterval is how often the GPUs are read, unless an operator says otherwise.
const DefaultSampleInterval = 5 * time.Second

// Watch says how the agent keeps an eye on the GPUs.
type Watch struct {
	// Interval is the time between two readings. Zero is the default.
	Interval time.Duration
	// Ignored are the names of processes that may stay on a GPU that is given out.
	Ignored []string
	Health  Health
	// Exporter is the URL of dcgm-exporter's metrics, or empty.
	Exporter string
	Faults   Faults
}

// Faults says which errors condemn a GPU, and what restores it.
type Faults struct {
	// An XID that is in both lists is the hardware's, and one in neither is only logged.
	HardwareXIDs, ApplicationXIDs []int
	// Rest is the time from a GPU's first fault to its Check, whose interval is not used.
	Rest  time.Duration
	Check Health
}

// DefaultWatch holds unless an operator says otherwise.
func DefaultWatch() Watch {
	return Watch{
		Interval: DefaultSampleInterval,
		Health:   Health{Interval: time.Minute, Timeout: 30 * time.Second},
		Faults: Faults{
			HardwareXIDs: gpu.HardwareXIDs, ApplicationXIDs: gpu.ApplicationXIDs,
			Rest: 10 * time.Minute, Check: Health{Timeout: 30 * time.Minute},
		},
	}
}

// Health is a site's own test of the node, or of a GPU.
type Health struct {
	// Script is the path of a program, or empty for none.
	Script            string
	Interval, Timeout time.Duration
}

// Check runs the script, and says how it failed. The role is what to call it.
func (h Health) Check(ctx context.Context, role string, environ []string) error {
	// With a file for its output rather than a pipe, a daemon that the script starts cannot hold up the check.
	output, err := os.CreateTemp("", "allot-health")
	if err != nil {
		return fmt.Errorf("%s cannot run: %w", role, err)
	}
	defer output.Close()
	_ = os.Remove(output.Name())

	command := exec.Command(h.Script)
	command.Env, command.Stdout, command.Stderr = environ, output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return fmt.Errorf("%s cannot run: %w", role, err)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()

	ctx, cancel := context.WithTimeoutCause(ctx, h.Timeout, fmt.Errorf("%s did not finish in %v", role, h.Timeout))
	defer cancel()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("%s failed (%w)%s", role, err, lastWords(output))
		}
		return nil
	case <-ctx.Done():
		// It is not waited for, since one that is stuck in the driver outlasts even this.
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		return context.Cause(ctx)
	}
}

// lastWords is the output's last line after a colon, if there is any.
func lastWords(output *os.File) string {
	tail := make([]byte, 200)
	info, err := output.Stat()
	if err != nil {
		return ""
	}
	n, _ := output.ReadAt(tail, max(0, info.Size()-int64(len(tail))))
	text := strings.TrimSpace(strings.ToValidUTF8(string(tail[:n]), ""))
	if text == "" {
		return ""
	}
	return ": " + text[strings.LastIndexByte(text, '\n')+1:]
}
