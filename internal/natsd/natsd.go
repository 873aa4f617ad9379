// Package natsd configures a NATS server as allot needs one, and can run it in this process.
package natsd

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/internal/access"
)

// Server is a running server.
type Server struct{ *server.Server }

// Start listens on any free port if the configuration's is 0.
func Start(config Config, logger *slog.Logger) (*Server, error) {
	options, err := config.options()
	if err != nil {
		return nil, err
	}
	return launch(options, logger)
}

func (c Config) options() (*server.Options, error) {
	text, err := c.Text()
	if err != nil {
		return nil, err
	}
	options := &server.Options{}
	if err := options.ProcessConfigString(text); err != nil {
		return nil, fmt.Errorf("configuring NATS: %w", err)
	}
	if options.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	return options, nil
}

// moveStreams takes them out of NATS's default account, where formats 1 and 2 had them.
func moveStreams(store string) error {
	err := os.Rename(filepath.Join(store, "jetstream", server.DEFAULT_GLOBAL_ACCOUNT), filepath.Join(store, "jetstream", access.Home))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) { // the latter if an older release has made a new log since
		return nil
	}
	return err
}

// Offline opens a server's folder for this process alone: it listens on nothing.
func Offline(dir string, logger *slog.Logger) (conn *nats.Conn, stop func(), err error) {
	account := Account{User: access.AllServices, Password: rand.Text()}
	options, err := Config{Name: "allot", Listen: "127.0.0.1:0", StoreDir: dir, Accounts: []Account{account}}.options()
	if err != nil {
		return nil, nil, err
	}
	options.DontListen = true
	s, err := launch(options, logger)
	if err != nil {
		return nil, nil, err
	}
	if conn, err = nats.Connect("", nats.InProcessServer(s), nats.UserInfo(account.User, account.Password), nats.NoReconnect()); err != nil {
		s.Stop()
		return nil, nil, err
	}
	return conn, s.Stop, nil
}

// launch returns once the server takes connections, however long it needs to check its store.
func launch(options *server.Options, logger *slog.Logger) (*Server, error) {
	if err := moveStreams(options.StoreDir); err != nil {
		return nil, err
	}
	options.NoSigs, options.JetStreamMaxMemory, options.JetStreamMaxStore = true, 256<<20, 1<<50
	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	log := &serverLog{Logger: logger.With("service", "nats"), fatal: make(chan error, 1)}
	s.SetLogger(log, false, false)
	s.Start()
	for {
		select {
		case err := <-log.fatal:
			s.Shutdown()
			return nil, errors.Join(errors.New("NATS could not start"), err)
		default:
		}
		if s.ReadyForConnections(100 * time.Millisecond) {
			return &Server{s}, nil
		}
	}
}

// URL is how an account connects from this machine.
func (s *Server) URL(account Account) string {
	address := *s.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return fmt.Sprintf("nats://%s:%s@%s", account.User, account.Password, &address)
}

// Port is where the server listens.
func (s *Server) Port() int { return s.Addr().(*net.TCPAddr).Port }

// Stop returns once everything is on disk.
func (s *Server) Stop() {
	s.Shutdown()
	s.WaitForShutdown()
}
