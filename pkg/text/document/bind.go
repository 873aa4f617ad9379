package document

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// plainTags say no more than the target type does. Any other would change the meaning of its value.
var plainTags = []string{nullTag, "!!str", "!!int", "!!float", "!!bool", "!!timestamp", "!!seq", "!!map"}

// binder copies a parsed tree into Go values, by their json tags.
type binder struct {
	lines map[string]int // where each field was written
	// values and bytes count an alias as what it stands for.
	values, bytes int
}

// follow counts a node, and gives what it stands for if it is an alias.
func (b *binder) follow(node *yaml.Node, path string) (*yaml.Node, error) {
	line, problem := node.Line, ""
	node = cmp.Or(node.Alias, node)
	switch b.values, b.bytes = b.values+1, b.bytes+len(node.Value); {
	case b.values > maxValues:
		problem = tooManyValues
	case b.bytes > maxFileBytes:
		problem = fmt.Sprintf("with its aliases, larger than the limit of %d MiB", maxFileBytes>>20)
	case node.Style&yaml.TaggedStyle != 0 && !slices.Contains(plainTags, node.Tag):
		problem = fmt.Sprintf("the tag %.40q has no meaning here; remove it, or put the value in quotes", node.Tag)
	default:
		return node, nil
	}
	return nil, &Error{Line: line, Field: path, Problem: problem}
}

func (b *binder) bind(node *yaml.Node, into reflect.Value, path string) error {
	node, err := b.follow(node, path)
	if err != nil {
		return err
	}
	fail := func(problem string) error { return &Error{Line: node.Line, Field: path, Problem: problem} }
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
		return b.bindFields(node, into, path, 0)
	case yaml.SequenceNode:
		return b.bindItems(node, into, path)
	default:
		if err := setScalar(node.Value, into); err != nil {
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

// bindFields takes a mapping's own fields, and then those of YAML's << that are still missing.
// Its depth is the number of such merges that led to the mapping.
func (b *binder) bindFields(node *yaml.Node, into reflect.Value, path string, depth int) error {
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := b.follow(pair[0], path)
		switch value := pair[1]; {
		case err != nil:
		case key.Kind != yaml.ScalarNode:
			err = &Error{Line: key.Line, Field: path, Problem: "want a field's name, got " + describe(key)}
		case key.Tag == mergeTag && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == mergeTag:
			merged = append(merged, value)
		case depth == 0 || b.lines[within(path, key.Value)] == 0:
			err = b.bindField(key, value, into, path)
		}
		if err != nil {
			return err
		}
	}
	for _, other := range merged {
		if err := b.merge(other, into, path, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) merge(node *yaml.Node, into reflect.Value, path string, depth int) error {
	switch fields, err := b.follow(node, path); {
	case err != nil:
		return err
	case depth > maxDepth:
		return &Error{Line: node.Line, Field: path, Problem: tooDeep}
	case fields.Kind != yaml.MappingNode:
		return &Error{Line: node.Line, Field: path, Problem: "<< merges a set of fields, not " + describe(fields)}
	default:
		return b.bindFields(fields, into, path, depth)
	}
}

func within(path, field string) string { return strings.TrimPrefix(path+"."+field, ".") }

func (b *binder) bindField(key, value *yaml.Node, into reflect.Value, path string) error {
	fieldPath := within(path, key.Value)
	if b.lines[fieldPath] != 0 {
		return &Error{Line: key.Line, Field: fieldPath, Problem: "given twice; keep one"}
	}
	b.lines[fieldPath] = key.Line
	if into.Kind() == reflect.Map {
		return b.bindEntry(key.Value, value, into, fieldPath)
	}
	fields := fieldsOf(into.Type())
	switch index, known := fields.index[key.Value]; {
	case !known:
		return &Error{Line: key.Line, Field: path, Problem: Unknown("field", key.Value, fields.names)}
	case cmp.Or(value.Alias, value).Tag == nullTag:
		return nil // as if it were left out
	default:
		return b.bind(value, into.FieldByIndex(index), fieldPath)
	}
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
