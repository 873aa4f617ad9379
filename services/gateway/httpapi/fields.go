package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/gorilla/schema"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/pkg/wire/op"
)

// maxBody is what one message to NATS can carry.
const maxBody = 1 << 20

// listParameter is the only one that may be repeated.
const listParameter = "by"

// read gathers a request's fields.
func read(r Route, of op.Type, c *call) (request any, err error) {
	request = reflect.New(of.Type).Interface()
	values, err := parameters(c.request.URL.RawQuery)
	if err != nil {
		return request, err
	}
	var body []byte
	if r.HasBody() {
		switch body, err = io.ReadAll(http.MaxBytesReader(c.writer, c.request.Body, maxBody)); {
		case err != nil:
			return request, fmt.Errorf("the body could not be read, or is over the limit of %d KiB", maxBody>>10)
		case len(values) > 0:
			return request, errors.New("this route takes its fields in the body, not in the query string")
		case len(body) == 0 && r.Method == http.MethodPost: // an empty PUT would wipe what it replaces
		default:
			if request, err = of.Parse(body); err != nil {
				return request, err
			}
		}
	}
	for _, name := range r.Wildcards() {
		value := c.request.PathValue(name)
		if other := given(name, values, body); other != "" && other != value {
			return request, document.Invalid(name, "got %.80q, but the path says %.80q; leave it out", other, value)
		}
		values.Set(name, value)
	}
	if filter, ok := request.(*api.JobsRequest); ok {
		filter.Labels = takeLabels(values)
	}
	return request, explainFields(queryDecoder.Decode(request, values))
}

// parameters refuses what would otherwise be dropped unseen, and so widen a filter or change its target.
func parameters(query string) (url.Values, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("the query string is malformed: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if field, _, _ := strings.Cut(name, "["); field != strings.ToLower(field) { // the decoder ignores case
			return nil, fmt.Errorf("unknown parameter %.80q", name)
		}
		if len(values[name]) > 1 && name != listParameter {
			return nil, fmt.Errorf("%.80s: given more than once", name)
		}
	}
	return values, nil
}

// given is a field as the query string or the body has it.
func given(name string, values url.Values, body []byte) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return values.Get(name)
	}
	var text string
	if json.Unmarshal(fields[name], &text) != nil {
		return string(fields[name])
	}
	return text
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

var queryDecoder = func() *schema.Decoder {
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
