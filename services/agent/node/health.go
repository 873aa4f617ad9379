package node

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/allotproject/allot/services/agent/script"
)

// Health is a site's own test of the node, or of a GPU.
type Health struct {
	// Script is the path of a program, or empty for none.
	Script            string
	Interval, Timeout time.Duration
}

// Check runs the script, if there is one, and says how it failed. The role is what to call it.
func (h Health) Check(ctx context.Context, role string, environ []string) error {
	if h.Script == "" {
		return nil
	}
	output, err := script.Capture()
	if err != nil {
		return fmt.Errorf("%s cannot run: %w", role, err)
	}
	defer output.Close()
	command := exec.Command(h.Script)
	command.Env = environ
	return script.Run(ctx, role, command, h.Timeout, output)
}
