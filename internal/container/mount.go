package container

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/allotproject/allot/internal/account"
)

// Mount shows a file or folder of the node inside a container.
type Mount struct {
	Host, Inside string
	ReadOnly     bool
	// Named says that the job's user chose it, and not the agent.
	Named bool
}

// ParseMount reads HOST, HOST:INSIDE or HOST:INSIDE:ro.
func ParseMount(text string) (Mount, error) {
	paths, readOnly := strings.CutSuffix(text, ":ro")
	host, inside, moved := strings.Cut(paths, ":")
	if !moved {
		inside = host
	}
	if !path.IsAbs(host) || !path.IsAbs(inside) || strings.Contains(inside, ":") {
		return Mount{}, fmt.Errorf("%.200q is not a mount; write HOST, HOST:INSIDE or HOST:INSIDE:ro, with absolute paths", text)
	}
	return Mount{Host: host, Inside: path.Clean(inside), ReadOnly: readOnly, Named: true}, nil
}

// Covers reports whether the mount has a path of the container.
func (m Mount) Covers(inside string) bool { return account.Within(inside, m.Inside) }

// check keeps mounts out of the places that the engine itself sets up as root.
func (m Mount) check() error {
	reserved := func(dir string) bool { return account.Within(m.Inside, dir) }
	if slices.Contains([]string{"/", "/etc", "/run", "/dev"}, m.Inside) || slices.ContainsFunc([]string{"/proc", "/sys"}, reserved) ||
		reserved("/dev") && !reserved("/dev/shm") || strings.Contains(m.Inside, ":") {
		return fmt.Errorf("nothing can be mounted at %.200s", m.Inside)
	}
	return nil
}

func (c Container) volumes(spec Spec) (args []string, err error) {
	for i, mount := range spec.Mounts {
		if err := mount.check(); err != nil {
			return nil, err
		}
		host, actual := mount.Host, ""
		if os.Geteuid() == 0 && !spec.Account.IsRoot() && (mount.Named || !spec.Account.Confined) {
			mount, actual, err = pin(mount, spec.Account, filepath.Join(c.Pins, strconv.Itoa(i)))
		} else {
			actual, err = filepath.EvalSymlinks(host) // Docker would make a missing one
			mount.Host = actual
		}
		var masks []string
		if err == nil && mount.Named && spec.Sandbox != nil {
			masks, err = c.screen(&mount, actual, spec.Sandbox)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot mount %.200s as account %s: %w", host, spec.Account.Name, err)
		}
		volume := "--volume=" + mount.Host + ":" + mount.Inside
		if mount.ReadOnly {
			volume += ":ro"
		}
		args = append(append(args, volume), masks...)
	}
	return args, nil
}
