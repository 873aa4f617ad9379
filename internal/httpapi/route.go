package httpapi

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/gorilla/schema"

	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/rpc"
	"github.com/allotproject/allot/pkg/api"
)

// maxBody is what one message to NATS can carry.
const maxBody = 1 << 20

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

func read[Request any](r Route, c *call) (request Request, err error) {
	values := c.request.URL.Query()
	if r.HasBody() {
		body, err := io.ReadAll(http.MaxBytesReader(c.writer, c.request.Body, maxBody))
		switch {
		case err != nil:
			return request, fmt.Errorf("the body could not be read, or is over the limit of %d KiB", maxBody>>10)
		case len(values) > 0:
			return request, errors.New("this route takes its fields in the body, not in the query string")
		case len(body) == 0 && r.Method == http.MethodPost: // an empty PUT would wipe what it replaces
		default:
			if request, err = document.ParseJSON[Request](body); err != nil {
				return request, err
			}
		}
	}
	for _, name := range r.Wildcards() {
		values.Set(name, c.request.PathValue(name))
	}
	if filter, ok := any(&request).(*api.JobsRequest); ok {
		filter.Labels = takeLabels(values)
	}
	return request, explainFields(fields.Decode(&request, values))
}

// takeLabels moves those written as labels[KEY]=VALUE out of a query string.
func takeLabels(values map[string][]string) map[string]string {
	labels := map[string]string{}
	for name, value := range values {
		if key, found := strings.CutPrefix(name, "labels["); found {
			labels[strings.TrimSuffix(key, "]")] = value[0]
			delete(values, name)
		}
	}
	return labels
}

var fields = func() *schema.Decoder {
	decoder := schema.NewDecoder()
	decoder.SetAliasTag("json")
	return decoder
}()

func explainFields(err error) error {
	mistakes, ok := errors.AsType[schema.MultiError](err)
	if !ok {
		return err
	}
	field := slices.Min(slices.Collect(maps.Keys(mistakes)))
	if wrong, ok := errors.AsType[schema.ConversionError](mistakes[field]); ok {
		if _, text := reflect.New(wrong.Type).Interface().(interface{ UnmarshalText([]byte) error }); text && wrong.Err != nil {
			return document.Invalid(field, "%v", wrong.Err)
		}
		return document.Invalid(field, "want a value of the type %s", wrong.Type.Kind())
	}
	return fmt.Errorf("unknown parameter %.80q", field)
}
