package servecmd

import (
	"crypto/tls"
	"fmt"
	"net"
	"slices"

	"github.com/spf13/pflag"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/wire/access"
)

// exposure is how a listener keeps passwords off the network.
type exposure struct {
	cert, key string
	insecure  bool

	loaded *tls.Certificate
}

func (e *exposure) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&e.cert, "tls-cert", "", "listen with TLS, with the certificate in this `FILE`")
	flags.StringVar(&e.key, "tls-key", "", "the `FILE` with the key of --tls-cert")
	flags.BoolVar(&e.insecure, "insecure", false, "take passwords beyond loopback without TLS, as behind a proxy that has it")
}

func (e *exposure) load() error {
	if (e.cert == "") != (e.key == "") {
		return cli.Usagef("--tls-cert and --tls-key go together")
	}
	if e.cert == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(e.cert, e.key)
	if err != nil {
		return fmt.Errorf("--tls-cert or --tls-key: %w", err)
	}
	e.loaded = &pair
	return nil
}

// allows reports whether passwords may be taken on a host.
func (e *exposure) allows(host string) bool {
	return e.loaded != nil || e.insecure || access.Loopback(host)
}

// name is how a listener is reached. For one on every address that is loopback, or else what its certificate is for.
func (e *exposure) name(host string) string {
	switch {
	case !net.ParseIP(host).IsUnspecified():
		return host
	case e.loaded == nil:
		return "127.0.0.1"
	}
	names := slices.Clone(e.loaded.Leaf.DNSNames)
	for _, ip := range e.loaded.Leaf.IPAddresses {
		names = append(names, ip.String())
	}
	return append(slices.DeleteFunc(names, access.Loopback), "127.0.0.1")[0]
}
