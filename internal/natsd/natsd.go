// Package natsd embeds a NATS server, set up as allot needs one. deploy/nats.conf does the same for an outside server.
package natsd

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/allotproject/allot/internal/backup"
	"github.com/allotproject/allot/internal/tunnel"
	"github.com/allotproject/allot/pkg/api"
)

// ServicesUser is who the services and agents connect as. No person can have the name.
const ServicesUser = "_services"

// Server is a running server on 127.0.0.1.
type Server struct {
	*server.Server
	options *server.Options
}

// Account lets a user in.
type Account struct {
	User, Password string
	Admin          bool
}

// Start listens on a port, or on any free one if it is 0, for the given accounts.
func Start(dir string, port int, accounts []Account, logger *slog.Logger) (*Server, error) {
	options := &server.Options{
		ServerName: "allot", Host: "127.0.0.1", Port: port, NoSigs: true,
		JetStream: true, StoreDir: dir, JetStreamMaxMemory: 256 << 20, JetStreamMaxStore: 1 << 50,
		SyncAlways: true, // without it an acknowledged job can be lost for two minutes
	}
	if port == 0 {
		options.Port = server.RANDOM_PORT
	}
	options.Users = users(accounts)
	s, err := server.NewServer(options.Clone())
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
			return &Server{Server: s, options: options}, nil
		}
	}
}

// URL is how a user connects.
func (s *Server) URL(account Account) string {
	return fmt.Sprintf("nats://%s:%s@127.0.0.1:%d", account.User, account.Password, s.Port())
}

// Port is where the server listens.
func (s *Server) Port() int { return s.Addr().(*net.TCPAddr).Port }

// SetAccounts replaces them. Whoever has lost theirs is disconnected.
func (s *Server) SetAccounts(accounts []Account) error {
	options := s.options.Clone()
	options.Users = users(accounts)
	return s.ReloadOptions(options)
}

func users(accounts []Account) (users []*server.User) {
	for _, a := range accounts {
		users = append(users, &server.User{Username: a.User, Password: a.Password, Permissions: permissions(a.User, a.Admin)})
	}
	return users
}

// Stop returns once everything is on disk.
func (s *Server) Stop() {
	s.Shutdown()
	s.WaitForShutdown()
}

// permissions let a person publish under their own name only, so the user in a subject can be trusted.
// Only services write events and allocations; administrators may read them.
func permissions(user string, admin bool) *server.Permissions {
	if user == ServicesUser {
		return nil
	}
	publish := []string{"allot.*." + user + ".*", tunnel.ToNode(user, "*")}
	subscribe := []string{api.InboxPrefix(user) + ".>", api.EndpointsSubject("*"), tunnel.ToUser(user, "*")}
	if admin {
		publish = append(publish, "allot.demand.*",
			"$JS.API.INFO", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.LIST", "$JS.API.STREAM.INFO.*", "$JS.API.STREAM.MSG.GET.ALLOT_LOG")
		publish = append(publish, backup.Subjects...)
		subscribe = append(subscribe, "allot.>", "_INBOX.>")
	}
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: publish, Deny: []string{"allot.events.>", "allot.allocations.>", "allot.heartbeats.>"}},
		Subscribe: &server.SubjectPermission{Allow: subscribe},
	}
}

// serverLog adapts slog to the server, which reports a failure to start only by logging it.
type serverLog struct {
	*slog.Logger
	fatal chan error
}

func (l *serverLog) Noticef(format string, args ...any) { l.Debug(fmt.Sprintf(format, args...)) }
func (l *serverLog) Warnf(format string, args ...any)   { l.Info(fmt.Sprintf(format, args...)) }
func (l *serverLog) Errorf(format string, args ...any)  { l.Warn(fmt.Sprintf(format, args...)) }
func (l *serverLog) Debugf(string, ...any)              {}
func (l *serverLog) Tracef(string, ...any)              {}

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
