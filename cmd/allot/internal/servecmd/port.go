package servecmd

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
)

// port is one that "allot up" listens on.
type port struct {
	host   string
	flag   string
	number int
	chosen bool // by the user
}

// listen moves to a free port if the default is taken.
func (p port) listen() (net.Listener, error) {
	if p.number < 0 || p.number > 65535 {
		return nil, cli.Usagef("%s: got %d; want 0 to 65535", p.flag, p.number)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(p.host, strconv.Itoa(p.number)))
	if errors.Is(err, syscall.EADDRINUSE) && !p.chosen {
		return port{host: p.host, flag: p.flag, chosen: true}.listen()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another with --listen or %s", err, p.flag)
	}
	return listener, nil
}

// available is the number to give a server that opens its own listener. Left a choice, it prefers the last one used.
func (p port) available(last int) (int, error) {
	if last != 0 && (!p.chosen || p.number == 0) {
		if number, err := (port{host: p.host, number: last, chosen: true}).available(0); err == nil {
			return number, nil
		}
	}
	listener, err := p.listen()
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	if listener.Addr().(*net.TCPAddr).Port != p.number {
		return 0, nil
	}
	return p.number, nil
}
