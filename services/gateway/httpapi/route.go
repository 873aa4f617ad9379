package httpapi

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/wire/rpc"
)

// Route is one operation. Its request is one message, whose fields come from the path, and else from the body or,
// for a method that has none, the query string.
type Route struct {
	Method, Path, Name, Summary string
	// Result is nil for server-sent events, and for an Upgrade.
	Request, Result reflect.Type
	Upgrade         bool

	serve func(*call) error
}

// HasBody reports whether the method takes one.
func (r Route) HasBody() bool { return r.Method == http.MethodPost || r.Method == http.MethodPut }

// Wildcards are the fields that the path sets.
func (r Route) Wildcards() (names []string) {
	for segment := range strings.SplitSeq(r.Path, "/") {
		if strings.HasPrefix(segment, "{") {
			names = append(names, strings.Trim(segment, "{}"))
		}
	}
	return names
}

// call is a request by a user whom NATS has let in.
type call struct {
	*server
	conn    *rpc.Conn
	token   string
	session api.CredentialID // if the token is one's
	writer  http.ResponseWriter
	request *http.Request
}

// stream is a route that writes its own answer.
func stream[Request any](pattern, name, summary string, serve func(*call, Request) error) Route {
	r := Route{Name: name, Summary: summary, Request: reflect.TypeFor[Request]()}
	r.Method, r.Path, _ = strings.Cut(pattern, " ")
	r.serve = func(c *call) error {
		request, err := read[Request](r, c)
		if err != nil {
			return &api.Error{Code: api.CodeInvalid, Message: err.Error()}
		}
		return serve(c, request)
	}
	return r
}

func upgrade[Request any](pattern, name, summary string, serve func(*call, Request) error) Route {
	r := stream(pattern, name, summary, serve)
	r.Upgrade = true
	return r
}

// single is a route with one JSON answer.
func single[Request, Result any](pattern, name, summary string, answer func(*call, Request) (Result, error)) Route {
	r := stream(pattern, name, summary, func(c *call, request Request) error {
		result, err := answer(c, request)
		if err == nil {
			respond(c.writer, http.StatusOK, result)
		}
		return err
	})
	r.Result = reflect.TypeFor[Result]()
	return r
}

func query[Request, Result any](pattern, name, summary string, asks api.Query) Route {
	return single(pattern, name, summary, func(c *call, request Request) (Result, error) {
		return rpc.Query[Result](c.request.Context(), c.conn, asks, request)
	})
}

func command[Request any](pattern, name, summary string, subject func(user string) string) Route {
	return single(pattern, name, summary, func(c *call, request Request) (api.Outcome, error) {
		return rpc.Request(c.request.Context(), c.conn, subject(c.conn.User), request)
	})
}
