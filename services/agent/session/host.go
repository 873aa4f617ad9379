package session

import (
	"context"
	"crypto/ed25519"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/allotproject/allot/services/agent/supervisor"
)

// maxChannels bounds the commands and connections of one session.
const maxChannels = 256

// Host is an attempt that can be visited.
type Host struct {
	Folder supervisor.Folder
	// UID is the account that its user is mapped to, or -1 if they have none of their own.
	UID int
	// Ended is closed when the attempt has.
	Ended <-chan struct{}
}

// Serve returns when the client is gone, ctx ends, or the attempt has ended and its last output is delivered.
func (h Host) Serve(ctx context.Context, tunnel net.Conn) error {
	defer tunnel.Close()
	defer context.AfterFunc(ctx, func() { tunnel.Close() })()
	config, err := serverConfig()
	if err != nil {
		return err
	}
	_, channels, requests, err := ssh.NewServerConn(tunnel, config)
	if err != nil {
		return err
	}
	go ssh.DiscardRequests(requests)

	var open sync.WaitGroup
	defer open.Wait()
	for slots := make(chan struct{}, maxChannels); ; {
		select {
		case <-h.Ended:
			go refuseAll(channels)
			return nil
		case channel, connected := <-channels:
			if !connected {
				return nil
			}
			if len(slots) == cap(slots) {
				_ = channel.Reject(ssh.ResourceShortage, "the session has too many connections open")
				continue
			}
			slots <- struct{}{}
			open.Go(func() {
				h.serveChannel(channel)
				<-slots
			})
		}
	}
}

func serverConfig() (*ssh.ServerConfig, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		return nil, err
	}
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	return config, nil
}

func (h Host) serveChannel(channel ssh.NewChannel) {
	switch channel.ChannelType() {
	case "session":
		h.serveCommand(channel)
	case "direct-tcpip":
		h.servePort(channel)
	default:
		_ = channel.Reject(ssh.UnknownChannelType, "this node's agent does not offer that; it may need an upgrade")
	}
}

func refuseAll(channels <-chan ssh.NewChannel) {
	for channel := range channels {
		_ = channel.Reject(ssh.ConnectionFailed, "the attempt has ended")
	}
}
