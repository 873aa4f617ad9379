package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/allotproject/allot/pkg/api"
)

// The files in a folder. A supervisor of one release must stay understood by the agents of later ones.
const (
	footprintFile   = "footprint.json"
	reserveFile     = "exit.reserved"
	pidFile         = "supervisor.pid"
	socketFile      = "supervisor.sock"
	guestSocketFile = "guests.sock"
	exitFile        = "exit.json"
	outputFile      = "output.log"
)

// Folder is the absolute path at which a node keeps one attempt.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Output is the file that gets the command's standard output and error.
func (f Folder) Output() string { return f.path(outputFile) }

// Reports is the one folder in it that the job can write.
func (f Folder) Reports() string { return f.path("job") }

// marker is in the environment of all that the command starts.
func (f Folder) marker() string { return "ALLOT_ATTEMPT_DIR=" + string(f) }

// Ran reports whether the attempt was ever started or concluded here. Such an attempt must not be started again.
func (f Folder) Ran() bool {
	for _, name := range []string{pidFile, exitFile} {
		if _, err := os.Stat(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	return false
}

// Start runs a supervisor, in a session of its own so that no signal meant for the agent reaches it.
func (f Folder) Start(launch Launch) (*Conn, error) {
	if err := f.reserveExit(); err != nil {
		return nil, err
	}
	listener, err := f.listen(socketFile)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	conn, err := f.Adopt()
	if err != nil {
		return nil, err
	}
	if err := dispatch(socket, order{f, launch}); err != nil {
		conn.Close()
		return nil, fmt.Errorf("starting its supervisor: %w", err)
	}
	return conn, nil
}

// listen makes a socket that only the agent's user can connect to.
func (f Folder) listen(name string) (listener *net.UnixListener, err error) {
	_ = os.Remove(f.path(name))
	err = withSocketPath(f, name, func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(f.path(name), 0o600)
}

// ErrGone means that no supervisor lives in a folder.
var ErrGone = errors.New("no supervisor")

func (f Folder) dial(name string) (conn *net.UnixConn, err error) {
	err = withSocketPath(f, name, func(path string) (err error) {
		conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, ErrGone
	}
	return conn, err
}

// Adopt connects to the folder's supervisor.
func (f Folder) Adopt() (*Conn, error) {
	conn, err := f.dial(socketFile)
	if err != nil {
		return nil, err
	}
	started, gone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		if _, err := conn.Read(make([]byte, 1)); err == nil {
			close(started)
			_, _ = conn.Read(make([]byte, 1))
		}
	}()
	return &Conn{Started: started, Gone: gone, conn: conn}, nil
}

// Conn is an agent's hold on a supervisor.
type Conn struct {
	Started, Gone <-chan struct{}
	conn          net.Conn
}

// Stop passes on a notice. Only the first signals the command; a later one can shorten its grace.
func (c *Conn) Stop(notice api.Notice) {
	_ = json.NewEncoder(c.conn).Encode(notice) // this fails only if the supervisor is gone
}

// Close lets go, and leaves the supervisor running.
func (c *Conn) Close() { _ = c.conn.Close() }

func readJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}
