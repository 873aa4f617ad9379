package httpapi

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/pkg/wire/access"
)

type scraperKey struct{}

// Scraper is the login that [GuardScrapes] let in. It is empty for a request from this machine, which needs none.
func Scraper(r *http.Request) string {
	login, _ := r.Context().Value(scraperKey{}).(string)
	return login
}

// GuardScrapes has metrics and discovery ask for a credential beyond loopback, and passes on all else. It checks one
// as the API does, by the server that a connection is to, until ctx ends.
func GuardScrapes(ctx context.Context, beside *nats.Conn, listener net.Addr, routes http.Handler) http.Handler {
	logins := newUsers(beside)
	go func() { _ = logins.tend(ctx) }()
	guarded := func(w http.ResponseWriter, r *http.Request) {
		if local(listener, r) {
			routes.ServeHTTP(w, r)
			return
		}
		token := tokenOf(r)
		if login, password, basic := r.BasicAuth(); basic { // never asked for, so no browser remembers it
			token = login + ":" + password
		}
		if err := logins.vouch(token); err != nil {
			refuse(w, err)
			return
		}
		login, _, _ := strings.Cut(token, ":")
		routes.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), scraperKey{}, login)))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/metrics", guarded)
	mux.HandleFunc("/discovery/", guarded)
	mux.Handle("/", routes)
	return mux
}

// local leaves out what a proxy says that it passes on, and what a web page asks for by pointing its name at loopback.
func local(listener net.Addr, r *http.Request) bool {
	for _, address := range []string{listener.String(), r.RemoteAddr, r.Host} {
		if !access.Loopback((&url.URL{Host: address}).Hostname()) {
			return false
		}
	}
	return r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Real-IP") == ""
}
