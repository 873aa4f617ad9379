// Package deployment writes what a cluster on an outside NATS needs: the servers' configuration, and a folder with the
// secrets of each service.
package deployment

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"

	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/access"
)

// Plan is what the operator chooses. The folder remembers it.
type Plan struct {
	// Servers are the HOST or HOST:PORT at which each NATS server is reached.
	Servers []string `json:"servers"`
	// Gateways are the hosts for which to make an HTTP certificate.
	Gateways []string `json:"gateways,omitempty"`
	// Nodes get fixed passwords, for agents that must start before anyone can issue a join token.
	Nodes []string `json:"nodes,omitempty"`
	// Insecure does without TLS beyond loopback, and TLS has it even on loopback.
	Insecure bool `json:"insecure,omitempty"`
	TLS      bool `json:"tls,omitempty"`
	// NATSDir is where the servers find the folder "nats", and StoreDir where they keep the log.
	NATSDir  string `json:"nats_dir,omitempty"`
	StoreDir string `json:"store_dir,omitempty"`
}

const (
	defaultPort = 4222
	// routeOffset puts a server's port for the other servers at 6222 by default.
	routeOffset = 2000
)

// server is one of NATS's.
type server struct {
	name, host string
	port       int
}

func (s server) address(offset int) string {
	return net.JoinHostPort(s.host, strconv.Itoa(s.port+offset))
}

// listen is on every address unless the host is loopback, since a name may not resolve on the server itself.
func (s server) listen(offset int) string {
	if !access.Loopback(s.host) {
		s.host = "0.0.0.0"
	}
	return s.address(offset)
}

var hostPattern = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9])?$`)

func checkHost(flag, host string) error {
	if ip := net.ParseIP(host); ip.IsUnspecified() || ip == nil && !hostPattern.MatchString(host) {
		return fmt.Errorf("%s: got %.80q; want the name or address at which it is reached", flag, host)
	}
	return nil
}

func (p Plan) servers() (servers []server, err error) {
	for i, text := range p.Servers {
		s := server{name: "allot", host: text, port: defaultPort}
		if host, port, err := net.SplitHostPort(text); err == nil {
			s.host = host
			if s.port, _ = strconv.Atoi(port); s.port < 1 || s.port > 65535 || len(p.Servers) > 1 && s.port+routeOffset > 65535 {
				return nil, fmt.Errorf("--server: %s has no usable port; those of a cluster also take the port %d above theirs", text, routeOffset)
			}
		}
		if err := checkHost("--server", s.host); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(servers, func(other server) bool { return other.address(0) == s.address(0) }) {
			return nil, fmt.Errorf("--server: %s is given twice", text)
		}
		if len(p.Servers) > 1 {
			s.name = fmt.Sprint("nats-", i+1)
		}
		servers = append(servers, s)
	}
	return servers, nil
}

// Check reports the first mistake.
func (p Plan) Check() error {
	_, err := p.servers()
	for _, host := range p.Gateways {
		err = cmp.Or(err, checkHost("--gateway", host))
	}
	for _, node := range p.Nodes {
		err = cmp.Or(err, cluster.CheckName("--node", node))
	}
	switch {
	case err != nil:
		return err
	case len(p.Servers)%2 == 0:
		return fmt.Errorf("--server: got %d; want 1, 3 or 5, since a cluster needs a majority", len(p.Servers))
	case p.Insecure && p.TLS:
		return fmt.Errorf("--insecure and --tls contradict each other; the folder remembers both, so give one as =false")
	}
	return nil
}

func (p Plan) secure(servers []server) bool {
	return p.TLS || !p.Insecure && slices.ContainsFunc(servers, func(s server) bool { return !access.Loopback(s.host) })
}
