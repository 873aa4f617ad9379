package httpapi

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/wire/op"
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

func newRoute(declared op.Route, serve func(c *call, request any) error) Route {
	r := Route{Name: declared.ID, Summary: declared.Summary, Request: declared.Request.Type}
	r.Method, r.Path, _ = strings.Cut(declared.Pattern, " ")
	r.serve = func(c *call) error {
		request, err := read(r, declared.Request, c)
		if err != nil {
			return &api.Error{Code: api.CodeInvalid, Message: err.Error()}
		}
		return serve(c, request)
	}
	return r
}

// declared are the routes that pass an operation on to NATS.
func declared() (routes []Route) {
	for _, o := range slices.Concat(op.Requests, op.Queries) {
		for _, route := range o.Routes {
			r := newRoute(route, func(c *call, request any) error {
				ctx := c.request.Context()
				if o.Service == op.Admission {
					outcome, err := rpc.Request(ctx, c.conn, o.Subject(c.conn.User), request)
					return respondUnless(err, c, outcome)
				}
				result, err := rpc.Query[json.RawMessage](ctx, c.conn, api.Query(o.Name), request)
				return respondUnless(err, c, result)
			})
			r.Result = o.Result
			routes = append(routes, r)
		}
	}
	return routes
}

func respondUnless[Result any](err error, c *call, result Result) error {
	if err == nil {
		respond(c.writer, http.StatusOK, result)
	}
	return err
}

// stream is a route that writes its own answer.
func stream[Request any](pattern, name, summary string, serve func(*call, Request) error) Route {
	declared := op.Route{Pattern: pattern, ID: name, Summary: summary, Request: op.TypeOf[Request]()}
	return newRoute(declared, func(c *call, request any) error { return serve(c, *request.(*Request)) })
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
		return respondUnless(err, c, result)
	})
	r.Result = reflect.TypeFor[Result]()
	return r
}
