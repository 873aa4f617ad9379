package supervisor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Script is a program of the site's, run as the agent's user and outside the attempt's limits. It may be absent.
type Script struct {
	Path    string
	Timeout time.Duration
	// Env adds to the agent's environment. It has nothing that the job's user chose.
	Env []string
}

// run keeps the script's output in the attempt's folder, and quotes its last line in an error.
func (s Script) run(folder Folder, role string) error {
	if s.Path == "" {
		return nil
	}
	log, err := os.OpenFile(folder.path(role+".log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	ctx, cancel := context.WithTimeout(context.Background(), s.Timeout)
	defer cancel()
	command := exec.CommandContext(ctx, s.Path)
	command.Dir, command.Env = "/", append(AgentEnvironment(), s.Env...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, commandAttributes()
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err = command.Run(); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the node's %s took more than %s", role, s.Timeout)
	}
	if said := lastLine(log.Name()); said != "" {
		return fmt.Errorf("the node's %s failed (%w): %s", role, err, said)
	}
	return fmt.Errorf("the node's %s failed (%w)", role, err)
}
