package cluster

import (
	"cmp"
	"fmt"
	"net"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/allotproject/allot/pkg/text/document"
)

// secretPrefix keeps the file from naming the gateway's other secrets, and keeps these from the jobs of "allot up",
// which inherit nothing that starts with ALLOT_.
const secretPrefix = "ALLOT_NOTIFY_"

// Notifications are the ways in which the cluster may tell people about their jobs.
type Notifications struct {
	Webhooks []Webhook `json:"webhooks,omitempty"`
	SMTP     *SMTP     `json:"smtp,omitempty"`
}

// Webhook takes messages as Slack's incoming webhooks do. A job names it as its channel.
type Webhook struct {
	Name string `json:"name"`
	// URL enters the log. To keep it out, give URLEnv instead: a variable of the gateway's that holds it.
	URL    string `json:"url,omitempty"`
	URLEnv string `json:"url_env,omitempty"`
}

// SMTP is the server that takes the cluster's email.
type SMTP struct {
	// Server is HOST:PORT.
	Server string `json:"server"`
	From   string `json:"from"`
	// TLS is starttls (the default), implicit or none.
	TLS      string `json:"tls,omitempty"`
	Username string `json:"username,omitempty"`
	// PasswordEnv is a variable of the gateway's that holds the password.
	PasswordEnv string `json:"password_env,omitempty"`
	// Domains are the only ones to which jobs may send. The default is any.
	Domains []string `json:"domains,omitempty"`
}

// The values of [SMTP.TLS].
const (
	StartTLS    = "starttls"
	ImplicitTLS = "implicit"
	NoTLS       = "none"
)

// Channels lists the webhooks' names.
func (n Notifications) Channels() (names []string) {
	for _, webhook := range n.Webhooks {
		names = append(names, webhook.Name)
	}
	return names
}

// Serves reports whether mail may go to an address.
func (s *SMTP) Serves(address string) bool {
	domain := address[strings.LastIndex(address, "@")+1:]
	return len(s.Domains) == 0 || slices.ContainsFunc(s.Domains, func(d string) bool { return strings.EqualFold(d, domain) })
}

func (n Notifications) check() error {
	names := n.Channels()
	for i, webhook := range n.Webhooks {
		field := fmt.Sprintf("notifications.webhooks[%d]", i)
		if slices.Index(names, webhook.Name) < i {
			return document.Invalid(field+".name", "%.70q is used twice", webhook.Name)
		}
		if err := cmp.Or(CheckName(field+".name", webhook.Name), webhook.checkURL(field)); err != nil {
			return err
		}
	}
	if n.SMTP == nil {
		return nil
	}
	return n.SMTP.check("notifications.smtp")
}

func (w Webhook) checkURL(field string) error {
	switch parsed, err := url.Parse(w.URL); {
	case (w.URL == "") == (w.URLEnv == ""):
		return document.Invalid(field, "want either url or url_env")
	case w.URLEnv != "":
		return checkSecret(field+".url_env", w.URLEnv)
	case err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return document.Invalid(field+".url", "want a URL that starts with https:// or http://")
	}
	return nil
}

func (s *SMTP) check(field string) error {
	modes := []string{StartTLS, ImplicitTLS, NoTLS}
	_, badSender := mail.ParseAddress(s.From)
	switch host, port := s.HostPort(); {
	case host == "" || port == 0:
		return document.Invalid(field+".server", "got %.80q; want a host and port, like smtp.example.org:587", s.Server)
	case badSender != nil:
		return document.Invalid(field+".from", "got %.80q; want an address, like allot@example.org", s.From)
	case s.TLS != "" && !slices.Contains(modes, s.TLS):
		return document.Invalid(field+".tls", "%s", document.Unknown("mode", s.TLS, modes))
	case (s.Username == "") != (s.PasswordEnv == ""):
		return document.Invalid(field, "want both username and password_env, or neither")
	case s.PasswordEnv != "":
		return checkSecret(field+".password_env", s.PasswordEnv)
	}
	return nil
}

// HostPort splits Server. What cannot be read is zero.
func (s *SMTP) HostPort() (string, int) {
	host, digits, _ := net.SplitHostPort(s.Server)
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return host, 0
	}
	return host, int(port)
}

// checkSecret does not quote the name, which may be the secret itself by mistake.
func checkSecret(field, name string) error {
	if !strings.HasPrefix(name, secretPrefix) {
		return document.Invalid(field, "want the name of a variable of the gateway's that starts with %s", secretPrefix)
	}
	return nil
}
