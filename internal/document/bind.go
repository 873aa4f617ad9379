package document

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v3"
)

const nullTag = "!!null"

// binder copies a parsed tree into Go values, by their json tags.
type binder struct {
	lines  map[string]int // where each field was written
	values int
}

func (b *binder) bind(node *yaml.Node, into reflect.Value, path string) error {
	fail := func(problem string) error { return &Error{Line: node.Line, Field: path, Problem: problem} }
	if b.values++; b.values > maxValues {
		return fail(fmt.Sprintf("more than the limit of %d values", maxValues))
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	want := shapeOf(into)
	if node.Kind != want.kind || node.Tag == nullTag {
		return fail(fmt.Sprintf("want %s, got %s", want.name, describe(node)))
	}
	switch want.kind {
	case yaml.MappingNode:
		return b.bindFields(node, into, path)
	case yaml.SequenceNode:
		return b.bindItems(node, into, path)
	default:
		if err := setScalar(node.Value, into, want.name); err != nil {
			return fail(err.Error())
		}
		return nil
	}
}

func (b *binder) bindItems(node *yaml.Node, into reflect.Value, path string) error {
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		itemPath := path + "[" + strconv.Itoa(i) + "]"
		if item.Kind == yaml.MappingNode {
			b.lines[itemPath] = item.Line
		}
		if err := b.bind(item, into.Index(i), itemPath); err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) bindFields(node *yaml.Node, into reflect.Value, path string) error {
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		fieldPath := strings.TrimPrefix(path+"."+key.Value, ".")
		if _, seen := b.lines[fieldPath]; seen {
			return &Error{Line: key.Line, Field: fieldPath, Problem: "given twice; keep one"}
		}
		b.lines[fieldPath] = key.Line

		if into.Kind() == reflect.Map {
			if err := b.bindEntry(key.Value, value, into, fieldPath); err != nil {
				return err
			}
			continue
		}
		fields := fieldsOf(into.Type())
		index, known := fields.index[key.Value]
		if !known {
			return &Error{Line: key.Line, Field: path, Problem: Unknown("field", key.Value, fields.names)}
		}
		if value.Tag == nullTag {
			continue // as if it were left out
		}
		if err := b.bind(value, into.FieldByIndex(index), fieldPath); err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) bindEntry(key string, value *yaml.Node, into reflect.Value, path string) error {
	entry := reflect.New(into.Type().Elem()).Elem()
	if err := b.bind(value, entry, path); err != nil {
		return err
	}
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), entry)
	return nil
}

// lineOf finds a field, or the nearest thing around it that was written.
func (b *binder) lineOf(path string) int {
	for path != "" && b.lines[path] == 0 {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return b.lines[path]
}

func setScalar(text string, into reflect.Value, want string) error {
	mismatch := func() error { return fmt.Errorf("want %s, got %.40q", want, text) }
	switch target := into.Addr().Interface().(type) {
	case *time.Time:
		if target.UnmarshalText([]byte(text)) != nil {
			return mismatch()
		}
		if *target = target.UTC(); !target.IsZero() && (target.Year() < 1970 || target.Year() > 2200) {
			return fmt.Errorf("%.40q is far from the present; check the year", text)
		}
		return nil
	case *decimal.Decimal:
		if target.UnmarshalText([]byte(text)) != nil {
			return mismatch()
		}
		return nil
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
	case reflect.Bool:
		truth, known := truths[strings.ToLower(text)]
		if !known {
			return mismatch()
		}
		into.SetBool(truth)
	default:
		number, err := strconv.ParseFloat(text, 64)
		switch {
		case math.Abs(number) > 1<<53:
			return fmt.Errorf("%.40s is far too large", text)
		case err != nil || math.IsNaN(number):
			return mismatch()
		case into.CanFloat():
			into.SetFloat(number)
		case number == math.Trunc(number) && into.CanInt() && !into.OverflowInt(int64(number)):
			into.SetInt(int64(number))
		case number == math.Trunc(number) && into.CanUint() && number >= 0:
			into.SetUint(uint64(number))
		default:
			return mismatch()
		}
	}
	return nil
}

var truths = map[string]bool{"true": true, "yes": true, "false": false, "no": false}
