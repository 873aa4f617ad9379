package quorum

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// A connection is checked at about this interval. While no server suits, that grows to three times as much, since a
	// visit to another server costs a login.
	interval = 2 * time.Second
	// glance is the interval for a check that sends nothing.
	glance = 250 * time.Millisecond
)

// Stay moves a connection off any server that is cut off from its cluster, now and until it is closed.
// A request that is waiting then fails with [nats.ErrDisconnected].
func Stay(conn *nats.Conn, logger *slog.Logger) {
	if alone(conn) {
		return
	}
	k := &keeper{conn: conn, logger: logger, suits: inTouch}
	k.check()
	go k.keep(interval)
}

// Near is the option that tries another connection's server first.
func Near(other *nats.Conn) nats.Option {
	return func(o *nats.Options) error {
		_, host, _ := strings.Cut(other.ConnectedUrl(), "@")
		if i := slices.IndexFunc(o.Servers, func(url string) bool { return strings.HasSuffix(url, "@"+host) }); i >= 0 {
			o.Servers[0], o.Servers[i], o.NoRandomize = o.Servers[i], o.Servers[0], true
		}
		return nil
	}
}

// Accompany keeps a connection that cannot probe on the server of one that does, until it is closed.
// One that may not reconnect is closed when the other has moved.
func Accompany(conn, other *nats.Conn) {
	if alone(other) {
		return
	}
	k := &keeper{conn: conn, logger: slog.New(slog.DiscardHandler), suits: func(c *nats.Conn) bool {
		there := other.ConnectedServerId()
		return there == "" || there == c.ConnectedServerId()
	}}
	if conn.Opts.AllowReconnect {
		go k.keep(glance)
		return
	}
	go func() {
		defer conn.Close()
		for !conn.IsClosed() && k.suits(conn) {
			time.Sleep(glance)
		}
	}()
}

// keeper keeps a connection on a server that suits.
type keeper struct {
	conn   *nats.Conn
	suits  func(*nats.Conn) bool
	logger *slog.Logger
	visits int
}

func (k *keeper) keep(every time.Duration) {
	for pause := every; !k.conn.IsClosed(); {
		time.Sleep(pause*3/4 + rand.N(pause/2))
		if pause = min(pause+every/4, 3*interval); k.check() {
			pause = every
		}
		if denied(k.conn) {
			k.logger.Warn("NATS does not allow this login the probe, so it cannot leave a server that is cut off", "error", k.conn.LastError())
			return
		}
	}
}

// check is false if the server does not suit and the connection has stayed. It leaves only a server that fails before
// and after another has passed, and answers a ping in between. So it stays during an election, and on a slow link.
func (k *keeper) check() bool {
	for range k.conn.Servers() { // the library takes them in turn
		if !k.conn.IsConnected() || k.suits(k.conn) {
			return true
		}
		here := k.conn.ConnectedServerId()
		if !k.otherSuits(here) || k.conn.FlushTimeout(patience/2) != nil {
			return false
		}
		if k.suits(k.conn) || k.conn.ConnectedServerId() != here {
			return true
		}
		k.logger.Warn("leaving a NATS server that is out of touch with the others", "server", k.conn.ConnectedServerName())
		if k.conn.ForceReconnect() == nil {
			_ = k.conn.FlushTimeout(5 * patience) // answered once it has arrived
		}
	}
	return false
}

// otherSuits visits the next server, other than one, that lets the login in.
func (k *keeper) otherSuits(here string) bool {
	pool, own := k.conn.ServerPool(), k.conn.ConnectedUrl()
	for range pool {
		k.visits++
		address := pool[k.visits%len(pool)].URL.String()
		if address == own {
			continue
		}
		visit, err := nats.Connect(address, k.sameLogin)
		if err != nil {
			continue
		}
		elsewhere := visit.ConnectedServerId() != here
		suits := elsewhere && k.suits(visit)
		if visit.Close(); elsewhere {
			return suits
		}
	}
	return false
}

// sameLogin is the option for a visit. It takes none of the connection's handlers.
func (k *keeper) sameLogin(o *nats.Options) error {
	own := &k.conn.Opts
	o.Name, o.InboxPrefix, o.Timeout, o.CustomDialer, o.AllowReconnect = own.Name, own.InboxPrefix, own.Timeout, own.CustomDialer, false
	o.Secure, o.TLSConfig, o.TLSCertCB, o.RootCAsCB, o.TLSHandshakeFirst = own.Secure, own.TLSConfig, own.TLSCertCB, own.RootCAsCB, own.TLSHandshakeFirst
	o.User, o.Password, o.UserInfo, o.Token, o.TokenHandler = own.User, own.Password, own.UserInfo, own.Token, own.TokenHandler
	o.Nkey, o.UserJWT, o.SignatureCB = own.Nkey, own.UserJWT, own.SignatureCB
	o.AsyncErrorCB = func(*nats.Conn, *nats.Subscription, error) {}
	return nil
}
