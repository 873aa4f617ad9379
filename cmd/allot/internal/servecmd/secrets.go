package servecmd

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/site/datadir"
)

// secrets adds to some files those in which this account's commands would find a credential. For a file in a folder of
// "allot init" or "allot up" it gives that whole folder, which has the other credentials.
func secrets(files ...string) (paths []string) {
	files = append(files, os.Getenv("ALLOT_CREDENTIAL"), datadir.Default().Path())
	if login, err := cli.LoginFile(); err == nil {
		files = append(files, filepath.Dir(login))
	}
	for _, file := range files {
		path, err := filepath.Abs(file)
		if file == "" || err != nil {
			continue
		}
		paths = append(paths, path)
		for _, dir := range []string{filepath.Dir(path), filepath.Dir(filepath.Dir(path))} {
			if holds(dir, "secrets.json", "nats") || holds(dir, "settings.json", "users") {
				paths = append(paths, dir)
			}
		}
	}
	return paths
}

// closeToOthers keeps jobs that have accounts of their own from the agent's credential.
func closeToOthers(file string) error {
	const others = 0o007
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&others == 0 || os.Chmod(file, info.Mode()&^others) == nil {
		return nil
	}
	return fmt.Errorf("every account can read %s, and so could jobs; chmod o= it", file)
}

func holds(dir string, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err != nil
	})
}

// eraseArgument takes a secret out of the command line, where every process could read it. The strings of [os.Args] are
// the very memory that the kernel shows, so any that were cut from them change too.
func eraseArgument(secret string) {
	for _, arg := range os.Args {
		if at := strings.Index(arg, secret); at >= 0 {
			copy(unsafe.Slice(unsafe.StringData(arg), len(arg))[at:], strings.Repeat("*", len(secret)))
		}
	}
}
