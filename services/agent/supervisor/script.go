package supervisor

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/allotproject/allot/services/agent/script"
)

// Script is a program of the site's, run as the agent's user and outside the attempt's limits. It may be absent.
type Script struct {
	Path    string
	Timeout time.Duration
	// Env adds to the agent's environment. It has nothing that the job's user chose.
	Env []string
}

// run keeps the script's output in the attempt's folder.
func (s Script) run(ctx context.Context, folder Folder, role string) error {
	if s.Path == "" {
		return nil
	}
	log, err := os.OpenFile(folder.Path(role+".log"), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command(s.Path)
	command.Dir, command.Env = "/", append(AgentEnvironment(), s.Env...)
	return script.Run(ctx, "the node's "+role, command, s.Timeout, log)
}
