package session

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Client is the user's end of a session.
type Client struct{ *ssh.Client }

// NewClient takes over a tunnel.
func NewClient(tunnel net.Conn) (Client, error) {
	conn, channels, requests, err := ssh.NewClientConn(tunnel, "job", &ssh.ClientConfig{
		HostKeyCallback: ssh.InsecureIgnoreHostKey(), // NATS lets only services write to the user's end
	})
	if err != nil {
		return Client{}, fmt.Errorf("the job's node does not answer; check that the NATS server allows you the allottunnel subjects (%w)", err)
	}
	return Client{ssh.NewClient(conn, channels, requests)}, nil
}

// Start runs a program with its arguments or, given none, a shell.
func Start(command *ssh.Session, args []string) error {
	if len(args) == 0 {
		return command.Shell()
	}
	return command.Start(strings.Join(args, separator))
}

// Forward joins a connection to a port of the job, until both directions have ended.
func (c Client) Forward(local *net.TCPConn, port uint16) error {
	defer local.Close()
	channel, requests, err := c.OpenChannel("direct-tcpip", ssh.Marshal(forwardRequest{Host: "localhost", Port: uint32(port)}))
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		return errors.New(refusal.Message)
	} else if err != nil {
		return err
	}
	defer channel.Close()
	splice(channel, requests, local, nil)
	return nil
}
