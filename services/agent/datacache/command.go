package datacache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/shlex"

	"github.com/allotproject/allot/services/agent/script"
)

// Command is a program and its arguments, with placeholders. No shell is involved.
type Command []string

var placeholder = regexp.MustCompile(`\{[a-z]+\}`)

// ParseFetch reads a command that copies a URL into the folder {dest}.
func ParseFetch(text string) (Command, error) {
	command, err := parse(text, "{dest}")
	if err == nil && text != "" && !strings.Contains(text, "{dest}") {
		return nil, errors.New("it lacks {dest}, the folder to fill")
	}
	return command, err
}

// ParseFingerprint reads a command that describes what a URL holds now.
func ParseFingerprint(text string) (Command, error) { return parse(text) }

func parse(text string, more ...string) (Command, error) {
	words, err := shlex.Split(text)
	if err != nil || len(words) == 0 {
		return nil, err
	}
	known := append([]string{"{url}", "{scheme}", "{path}", "{version}"}, more...)
	for _, used := range placeholder.FindAllString(text, -1) {
		if !slices.Contains(known, used) {
			return nil, fmt.Errorf("unknown placeholder %s; choose from %s", used, strings.Join(known, " "))
		}
	}
	if !strings.Contains(text, "{url}") && !strings.Contains(text, "{path}") {
		return nil, errors.New("it lacks {url} or {path}, which say what to read")
	}
	if words[0], err = exec.LookPath(words[0]); err != nil {
		return nil, err
	}
	return words, nil
}

// run leaves nothing of the command's process group behind, which could still write.
func (c Command) run(ctx context.Context, r remote, dest string, output io.Writer) error {
	scheme, path, _ := strings.Cut(r.Source, "://")
	fill := strings.NewReplacer("{url}", r.Source, "{scheme}", scheme, "{path}", path, "{version}", r.Version, "{dest}", dest)
	command := exec.CommandContext(ctx, c[0])
	for _, arg := range c[1:] {
		command.Args = append(command.Args, fill.Replace(arg))
	}
	var complaint tail
	command.Env, command.Stdout, command.Stderr = r.options.Env, output, &complaint
	command.SysProcAttr, command.WaitDelay = script.Attributes(), time.Second
	kill := func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.Cancel = kill

	runtime.LockOSThread() // the command dies with the thread that started it
	defer runtime.UnlockOSThread()
	if err := command.Start(); err != nil {
		return err
	}
	err := command.Wait()
	_ = kill()
	switch said := script.LastLine(complaint); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && said != "":
		return fmt.Errorf("%w: %s", err, said)
	}
	return err
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-script.Quoted):]
	return len(p), nil
}
