package deployment

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/allotproject/allot/pkg/site/issuer"
	"github.com/allotproject/allot/pkg/wire/access"
)

const secretsFile = "secrets.json"

// Folder is the plan and the secrets from which all else in a folder follows.
type Folder struct {
	Plan      Plan              `json:"plan"`
	Issuer    string            `json:"issuer"`
	Passwords map[string]string `json:"passwords"`
	// LogMoved says that the servers have no log in NATS's default account, where releases of formats 1 and 2 kept it.
	LogMoved bool `json:"log_moved,omitempty"`
	// Authority signs the certificates, which are by the folder that they go into.
	Authority    *pair           `json:"authority,omitempty"`
	Certificates map[string]pair `json:"certificates,omitempty"`

	dir string
}

// Open reads a folder, or starts a new one.
func Open(dir string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, Plan: Plan{Servers: []string{"127.0.0.1"}}, Passwords: map[string]string{}, Certificates: map[string]pair{}}
	data, err := os.ReadFile(f.Path(secretsFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(f.Path("admin", "env")); err == nil {
			return nil, fmt.Errorf("%s has lost its %s; restore that, or choose an empty folder to get new secrets", dir, secretsFile)
		}
		f.LogMoved = true
		f.Issuer, err = issuer.NewSeed()
		return f, err
	case err == nil:
		err = json.Unmarshal(data, f)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.Path(secretsFile), err)
	}
	return f, nil
}

// Path is a place inside the folder.
func (f *Folder) Path(names ...string) string { return filepath.Join(f.dir, filepath.Join(names...)) }

func (f *Folder) password(login string) string {
	if f.Passwords == nil {
		f.Passwords = map[string]string{}
	}
	f.Passwords[login] = cmp.Or(f.Passwords[login], rand.Text())
	return f.Passwords[login]
}

// file is one to write.
type file struct {
	name string
	data []byte
}

// Write makes the files match the plan, and names those that changed. No secret that exists is replaced.
func (f *Folder) Write() (changed []string, err error) {
	if err := f.Plan.Check(); err != nil {
		return nil, err
	}
	if !f.LogMoved {
		return nil, f.logToMove()
	}
	files, err := f.render()
	if err != nil {
		return nil, err
	}
	secrets, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return nil, err
	}
	// The secrets go first, so that no other file can hold one that is lost.
	for _, file := range append([]file{{secretsFile, secrets}}, files...) {
		path := f.Path(file.name)
		if old, err := os.ReadFile(path); err == nil && (bytes.Equal(old, file.data) || file.name == clusterFile) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return changed, err
		}
		if err := renameio.WriteFile(path, file.data, 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
			return changed, err
		}
		changed = append(changed, file.name)
	}
	return changed, nil
}

// logToMove keeps an upgrade from starting the servers on what would look like an empty store.
func (f *Folder) logToMove() error {
	steps := fmt.Sprintf("stop the server, and in %s rename $G to %s", filepath.Join(cmp.Or(f.Plan.StoreDir, f.Path("data")), "jetstream"), access.Home)
	if len(f.Plan.Servers) > 1 {
		steps = `stop the agents, take "allot backup --output" with the old release, stop the rest, and give the servers empty stores to restore it into`
	}
	return fmt.Errorf("this release keeps the log in a NATS account of its own, so nothing was changed. First %s. Then run this again with --log-moved. CHANGELOG.md has the steps", steps)
}
