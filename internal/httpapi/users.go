package httpapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/rpc"
	"github.com/allotproject/allot/pkg/api"
)

// A connection that nobody has used for between one and two of these is closed.
const idlePeriod = time.Minute

// users holds a connection for each token in use. One that NATS drops is not mended, so a revoked token stops at once.
type users struct {
	services *nats.Conn // which says where the server is

	mu    sync.Mutex
	conns map[[sha256.Size]byte]*lease
}

type lease struct {
	*rpc.Conn
	holders int
	idle    bool
}

func (u *users) connect(token string) (conn *rpc.Conn, release func(), err error) {
	key := sha256.Sum256([]byte(token))
	l := u.take(key, nil)
	if l == nil {
		if conn, err = u.dial(token); err != nil {
			return nil, nil, err
		}
		if l = u.take(key, conn); l.Conn != conn { // another request was quicker
			conn.NATS.Close()
		}
	}
	return l.Conn, func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		l.holders--
	}, nil
}

// take finds a token's connection. If it has none that works, it takes the fresh one, or returns nil.
func (u *users) take(key [sha256.Size]byte, fresh *rpc.Conn) *lease {
	u.mu.Lock()
	defer u.mu.Unlock()
	l := u.conns[key]
	if l == nil || l.NATS.IsClosed() {
		if fresh == nil {
			return nil
		}
		l = &lease{Conn: fresh}
		u.conns[key] = l
	}
	l.holders, l.idle = l.holders+1, false
	return l
}

func (u *users) dial(token string) (*rpc.Conn, error) {
	user, password, _ := strings.Cut(token, ":")
	if cluster.CheckName("user", user) != nil || password == "" {
		return nil, &api.Error{Code: api.CodeUnauthenticated, Message: `want the header "Authorization: Bearer USER:PASSWORD", with both as in your ALLOT_URL`}
	}
	conn, err := rpc.DialBeside(u.services, user, password)
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return nil, &api.Error{Code: api.CodeUnauthenticated, Message: "the user or the password is wrong"}
	case err == nil && !conn.NATS.AuthRequired():
		conn.NATS.Close()
		return nil, &api.Error{Code: api.CodeForbidden, Message: "the NATS server checks no passwords, so nobody can sign in; give it users"}
	}
	return conn, err
}

// tend closes idle connections, and all once ctx ends.
func (u *users) tend(ctx context.Context) error {
	for {
		err := rpc.Pause(ctx, idlePeriod)
		u.mu.Lock()
		for key, l := range u.conns {
			if l.idle || err != nil {
				l.NATS.Close()
				delete(u.conns, key)
			}
			l.idle = l.holders == 0
		}
		u.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

// Token is the bearer token of the user that an ALLOT_URL names.
func Token(servers string) string {
	first, _, _ := strings.Cut(servers, ",")
	server, err := url.Parse(first)
	if err != nil {
		return ""
	}
	password, _ := server.User.Password()
	return server.User.Username() + ":" + password
}
