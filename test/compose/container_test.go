package compose

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
)

// container gives a service's processes what an engine would: a folder as their root, in which each volume is a link,
// and a loopback address. If the test is root, they also run as the service's user.
type container struct {
	*stack
	service
	name, root string
}

func (s *stack) create(name string, spec service) container {
	c := container{s, spec, name, filepath.Join(s.dir, "containers", name)}
	for _, m := range spec.Volumes {
		c.mount(m)
	}
	for _, dir := range s.image.folders {
		if _, err := os.Stat(c.root + dir); err != nil {
			require.NoError(s.t, os.MkdirAll(c.root+dir, 0o755))
			c.handOver(c.root + dir)
		}
	}
	if spec.WorkingDir == "/tmp" {
		require.NoError(s.t, os.MkdirAll(c.root+"/tmp", 0o755))
	}
	return c
}

func (c container) mount(m mount) {
	target, volume := c.root+m.Target, c.volume(m.Source)
	require.NoError(c.t, os.MkdirAll(filepath.Dir(target), 0o755))
	if m.Type == "bind" {
		require.NoError(c.t, os.WriteFile(target, []byte(c.translate(read(c.t, m.Source))), 0o644))
		return
	}
	require.NoError(c.t, os.MkdirAll(volume, 0o755))
	if files, _ := os.ReadDir(volume); len(files) == 0 && slices.Contains(c.image.folders, m.Target) {
		c.handOver(volume)
	}
	if _, err := os.Lstat(target); err != nil {
		require.NoError(c.t, os.Symlink(volume, target))
	}
}

func (c container) handOver(dir string) {
	if owner := c.account(c.image.user); owner != nil {
		require.NoError(c.t, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
	}
}

// account is nil where the test's own has to do.
func (c container) account(user string) *syscall.Credential {
	if os.Geteuid() != 0 || c.Image != c.image.name {
		return nil
	}
	var account syscall.Credential
	_, err := fmt.Sscanf(user, "%d:%d", &account.Uid, &account.Gid)
	require.NoError(c.t, err)
	return &account
}

var (
	pathPattern    = regexp.MustCompile(`(^|[ =])(/[\w./-]+)`)
	addressPattern = regexp.MustCompile(`([\w.-]*):(\d{4})\b`)
	flagPattern    = regexp.MustCompile(`(port|--addr|--address)=(\w+)`)
)

func replace(pattern *regexp.Regexp, text string, with func(first, second string) string) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		groups := pattern.FindStringSubmatch(match)
		return with(groups[1], groups[2])
	})
}

// translate changes paths, hosts and ports, and nothing else.
func (c container) translate(text string) string {
	if os.Geteuid() != 0 {
		uid, _, _ := strings.Cut(c.image.user, ":")
		own := fmt.Sprint(os.Getuid(), ":", os.Getgid())
		text = strings.NewReplacer(c.image.user, own, " 0:0", " "+own, "65534:65534", own, uid, strconv.Itoa(os.Getuid())).Replace(text)
		if strings.HasPrefix(text, "--account-ids=") { // which only root can give out
			return "--default-account="
		}
	}
	text = replace(addressPattern, text, func(host, port string) string {
		if host == "" || host == "127.0.0.1" {
			host = c.name
		}
		return c.address(host, port)
	})
	text = replace(flagPattern, text, func(flag, value string) string {
		if flag == "port" {
			return flag + "=" + c.port(value)
		}
		return flag + "=" + c.host(value)
	})
	return replace(pathPattern, text, func(before, path string) string {
		mounted := slices.ContainsFunc(c.Volumes, func(m mount) bool { return strings.HasPrefix(path+"/", m.Target+"/") })
		if mounted || slices.Contains(c.image.folders, path) {
			return before + c.root + path
		}
		return before + path
	})
}

// command passes on nothing of the test's environment but its PATH.
func (c container) command(words ...string) *exec.Cmd {
	command := exec.Command("env", "--")
	for _, word := range words {
		command.Args = append(command.Args, c.translate(word))
	}
	command.Env = []string{"PATH=" + c.path, c.translate(c.image.variable)}
	for name, value := range c.Environment {
		if c.NetworkMode != "none" { // or else its addresses are for people, on the host
			value = c.translate(value)
		}
		command.Env = append(command.Env, name+"="+value)
	}
	command.Dir = c.root + cmp.Or(c.WorkingDir, c.image.dir)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: c.account(cmp.Or(c.User, c.image.user))}
	return command
}

func (c container) main() *exec.Cmd {
	if c.Entrypoint == nil {
		c.Entrypoint = c.image.entrypoint
	}
	return c.command(slices.Concat(c.Entrypoint, c.Command)...)
}

func (c container) healthy() bool {
	check := c.Healthcheck.Test[1:]
	if c.Image != c.image.name { // its wget is not here
		check = []string{"allot", "probe", check[len(check)-1]}
	}
	return c.command(check...).Run() == nil
}
