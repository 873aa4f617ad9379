package container

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

func (c Container) volumes(spec Spec) (args []string, err error) {
	for i, mount := range spec.Mounts {
		if err := mount.Check(); err != nil {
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
