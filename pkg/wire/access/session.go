package access

import (
	"strings"

	"github.com/allotproject/allot/pkg/api"
)

// A session has a login of its own, so that the server asks about admin's too.
const sessionPrefix = "_session-"

// SessionLogin is what a user's sessions of the console connect as.
func SessionLogin(user string) string { return sessionPrefix + user }

// IsSession reports whether a login is a [SessionLogin].
func IsSession(login string) bool { return strings.HasPrefix(login, sessionPrefix) }

// LoginOf is the one login with which an issued credential connects.
func LoginOf(c api.Credential) string {
	if c.Session {
		return SessionLogin(c.For.User)
	}
	return Login(c.For)
}
