// Package quorum tells whether a NATS server is in touch with most of its cluster, and keeps connections on servers
// that are. One that is cut off from the others still answers pings, so the client's library would stay with it.
package quorum

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/pkg/wire/access"
)

// patience is for one probe.
const patience = time.Second

// tenure is how long a leader can be sure of its place after hearing from a follower, which waits 4 s or more before
// it calls an election. A leader that is cut off goes on answering for much longer.
const tenure = 3 * time.Second

// ErrLeaderless is also for a leader that may have been replaced.
var ErrLeaderless = errors.New("the NATS servers have no leader; two of three must be running, and reach each other")

// Led fails unless a stream's description is current. While there is no leader, any server gives its own.
func Led(info *jetstream.StreamInfo) error {
	if info.Config.Replicas <= 1 {
		return nil
	}
	if info.Cluster == nil || info.Cluster.Leader == "" {
		return ErrLeaderless
	}
	votes := 1
	for _, peer := range info.Cluster.Replicas {
		if 0 < peer.Active && peer.Active < tenure { // zero is for one never heard
			votes++
		}
	}
	if 2*votes <= info.Config.Replicas {
		return ErrLeaderless
	}
	return nil
}

// Passes reports whether a leader answers the probe through the connection's server. So it does if there is no cluster,
// or the server's configuration does not allow the probe.
func Passes(conn *nats.Conn) bool { return alone(conn) || inTouch(conn) }

func inTouch(conn *nats.Conn) bool { return answered(conn) || denied(conn) }

func alone(conn *nats.Conn) bool {
	return conn.ConnectedClusterName() == "" && len(conn.Servers()) == 1
}

func denied(conn *nats.Conn) bool {
	last := conn.LastError()
	return errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), access.ProbeSubject(conn))
}

func answered(conn *nats.Conn) bool {
	message, err := conn.Request(access.ProbeSubject(conn), nil, patience)
	var reply struct {
		jetstream.StreamInfo
		Error *jetstream.APIError
	}
	if err != nil || json.Unmarshal(message.Data, &reply) != nil {
		return false
	}
	if reply.Error != nil { // only a leader says that a stream is missing
		return reply.Error.ErrorCode == jetstream.JSErrCodeStreamNotFound
	}
	return Led(&reply.StreamInfo) == nil
}
