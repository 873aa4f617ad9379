package document

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v3"
)

// shape is how a Go value must be written, and what to call that in an error.
type shape struct {
	kind yaml.Kind
	name string
}

func shapeOf(value reflect.Value) shape {
	switch value.Addr().Interface().(type) {
	case *time.Time:
		return shape{yaml.ScalarNode, "a time with its zone, like 2026-01-05T22:00:00Z"}
	case *decimal.Decimal:
		return shape{yaml.ScalarNode, "a plain number like 2.50, with no currency, % or separators"}
	case encoding.TextUnmarshaler:
		return shape{yaml.ScalarNode, "a single value"}
	}
	switch value.Kind() {
	case reflect.Struct, reflect.Map:
		return shape{yaml.MappingNode, `a set of fields, like {"name": "value"}`}
	case reflect.Slice:
		return shape{yaml.SequenceNode, `a list, like ["first", "second"]`}
	case reflect.String:
		return shape{yaml.ScalarNode, "text"}
	case reflect.Bool:
		return shape{yaml.ScalarNode, "true or false"}
	case reflect.Float64:
		return shape{yaml.ScalarNode, "a number"}
	default:
		return shape{yaml.ScalarNode, "a whole number"}
	}
}

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a set of fields"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Tag == nullTag:
		return "null"
	default:
		return fmt.Sprintf("%.40q", node.Value)
	}
}

// fields are a struct's JSON names, those of embedded structs included.
type fields struct {
	names []string
	index map[string][]int
}

var fieldCache sync.Map // reflect.Type to fields

func fieldsOf(t reflect.Type) fields {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(fields)
	}
	found := fields{index: map[string][]int{}}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			found.names = append(found.names, name)
			found.index[name] = field.Index
		}
	}
	fieldCache.Store(t, found)
	return found
}
