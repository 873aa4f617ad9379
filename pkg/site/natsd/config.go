package natsd

import (
	_ "embed"
	"slices"
	"strings"
	"text/template"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/access"
)

// Config is a server, set up as allot needs one.
type Config struct {
	Name string
	// Listen is HOST:PORT.
	Listen   string
	StoreDir string
	// Accounts have fixed passwords. The server asks the issuer about anyone else.
	Accounts []Account
	// IssuerKey is the issuer's public key. Without one, only Accounts get in.
	IssuerKey, IssuerPassword string
	TLS                       *TLS
	Cluster                   *Cluster
}

// Account lets a login in.
type Account struct{ User, Password string }

// TLS names files. CA is what the servers of a cluster check each other against.
type TLS struct{ Cert, Key, CA string }

// Cluster joins a server to others.
type Cluster struct {
	Listen, Password string
	// Routes are the HOST:PORT of every server.
	Routes []string
}

// Issuer is the account of the system's that answers callouts.
func (c Config) Issuer() Account { return Account{access.IssuerLogin, c.IssuerPassword} }

// Permissions are those of a cluster without a cluster file, since they are fixed.
func (a Account) Permissions() access.Permissions { return access.For(a.User, &cluster.Config{}) }

// Home is the account of the streams.
func (Config) Home() string { return access.Home }

// Guests are the other accounts.
func (Config) Guests() []access.Guests { return access.AllGuests }

// Restores is what it takes from another account as a stream.
func (Config) Restores() struct{ Account, Subject string } {
	return struct{ Account, Subject string }{access.Administrators, access.RestoreChunks}
}

// MaxAppend is the most messages in an atomic batch.
func (Config) MaxAppend() int { return eventlog.MaxAppend }

// In lists the logins of one of NATS's accounts.
func (c Config) In(name string) []Account {
	return slices.DeleteFunc(slices.Clone(c.Accounts), func(a Account) bool { return access.AccountOf(a.User, &cluster.Config{}) != name })
}

//go:embed nats.conf.tmpl
var configText string

var configTemplate = template.Must(template.New("").Funcs(template.FuncMap{"q": quote}).Parse(configText))

// quote escapes as NATS's parser unescapes, which is not as Go does.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

// Text is the configuration file.
func (c Config) Text() (string, error) {
	var text strings.Builder
	err := configTemplate.Execute(&text, c)
	return text.String(), err
}
