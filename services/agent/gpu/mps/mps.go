// Package mps runs the control daemons of CUDA's Multi-Process Service.
//
// A daemon serves one Unix user at a time, and makes the others wait. So each account has its own on each GPU.
package mps

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/account"
	"github.com/allotproject/allot/services/agent/cgroup"
	"github.com/allotproject/allot/services/agent/sandbox"
	"github.com/allotproject/allot/services/agent/script"
)

const (
	// Control is the program that is the daemon, and talks to it.
	Control = "nvidia-cuda-mps-control"
	// Server is the name, as the kernel cuts it, of the process that a daemon puts on the GPU.
	Server = "nvidia-cuda-mps"
	// LongestDir leaves room for the daemon's sockets, whose paths may have 107 bytes.
	LongestDir = 107 - len("/control_privileged")

	patience = 10 * time.Second
)

// Daemon is a handle on one, which may not run yet or any more. It outlives the agent, as its jobs do.
type Daemon struct {
	// Program is the path of [Control].
	Program string
	// Dir has its pipes and logs, and is the account's alone.
	Dir string
	// Shm, if it is set, is the folder that the daemon and its clients have for /dev/shm.
	Shm     string `json:",omitempty"`
	GPU     string
	Account account.Account
	// Group keeps it, since the account can command it, to the GPU that the jobs have.
	Group  cgroup.Group
	Limits cgroup.Limits
}

// Variables make a job a client with a part of the GPU. The memory limit holds for each of its processes.
func (d Daemon) Variables(milli int, memory api.Size) []string {
	env := []string{"CUDA_MPS_PIPE_DIRECTORY=" + d.Dir, fmt.Sprint("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=", (milli+9)/10)}
	if memory > 0 {
		env = append(env, fmt.Sprintf("CUDA_MPS_PINNED_DEVICE_MEM_LIMIT=0=%dM", int(memory)))
	}
	return env
}

// Ping fails unless the daemon answers. CUDA itself would carry on without it, and without limits.
func (d Daemon) Ping() error {
	answer, err := d.run("get_default_active_thread_percentage")
	if _, nonsense := strconv.ParseFloat(answer, 64); err == nil && nonsense != nil {
		return fmt.Errorf("%s answers %q", Control, answer)
	}
	return err
}

// Start returns once the daemon answers, which it may do already.
func (d Daemon) Start() error {
	if err := os.MkdirAll(filepath.Dir(d.Dir), 0o711); err != nil {
		return err
	}
	if err := d.Account.MakeFolder(d.Dir); err != nil {
		return err
	}
	if err := d.Group.Make(d.Limits); err != nil || d.Ping() == nil {
		return err
	}
	if err := d.launch(); err != nil {
		return err
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err := d.Ping(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (d Daemon) launch() error {
	start := func() error {
		_, err := d.run("", "-d")
		return err
	}
	if d.Shm == "" {
		return start()
	}
	if err := d.Account.MakeFolder(d.Shm); err != nil {
		return err
	}
	return sandbox.WithShm(d.Shm, start)
}

// Quit ends the daemon and its server, and leaves nothing of them.
func (d Daemon) Quit() {
	_, _ = d.run("quit") // it may be gone already
	d.Group.Remove()
	_ = os.RemoveAll(d.Dir)
	_ = os.RemoveAll(d.Shm)
}

func (d Daemon) run(input string, args ...string) (answer string, err error) {
	// With a pipe for its output, we would wait for the daemon that inherits it.
	output, err := script.Capture()
	if err != nil {
		return "", err
	}
	defer output.Close()

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, d.Program, args...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = "/", strings.NewReader(input+"\n"), output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: d.Account.Credential()}
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "CUDA_VISIBLE_DEVICES=" + d.GPU, "CUDA_MPS_PIPE_DIRECTORY=" + d.Dir, "CUDA_MPS_LOG_DIRECTORY=" + d.Dir,
	}
	if err = d.Group.Start(command); err == nil {
		err = command.Wait()
	}
	said, _ := io.ReadAll(io.NewSectionReader(output, 0, 200))
	if answer = strings.Join(strings.Fields(strings.ToValidUTF8(string(said), "")), " "); err != nil {
		return "", fmt.Errorf("%s failed (%w): %s", Control, err, answer)
	}
	return answer, nil
}
