// Command schemagen writes schemas/ from the Go types. Run it from the top of the repository, with "make schemas".
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"reflect"

	"github.com/invopop/jsonschema"
	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/pkg/api"
)

const (
	module = "github.com/allotproject/allot"
	folder = "schemas"
	// The gateway embeds this one, so it lies with the gateway's code.
	openAPIPath = "../services/gateway/httpapi/openapi.json"
)

func main() {
	files, err := generate()
	if err == nil {
		err = write(files)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func write(files map[string][]byte) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the content of each file, by its path within the folder.
func generate() (map[string][]byte, error) {
	reflector := &jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, DoNotReference: true, Mapper: scalar}
	for _, dir := range []string{"pkg/api", "pkg/model/event", "pkg/model/cluster", "lab/scenario"} {
		if err := reflector.AddGoComments(module, dir); err != nil {
			return nil, err
		}
	}
	files := map[string][]byte{}
	all := catalogue()
	for _, entry := range all {
		// What allot writes may gain fields. What it reads is checked strictly.
		reflector.AllowAdditionalProperties = !entry.input
		schema := reflector.ReflectFromType(entry.goType)
		schema.Title = entry.name
		if property, ok := schema.Properties.Get("type"); ok && entry.folder == "events" {
			property.Const = entry.name
		}
		var err error
		if files[entry.path()], err = indent(schema); err != nil {
			return nil, err
		}
	}
	var errs [2]error
	files["asyncapi.json"], errs[0] = indent(asyncAPI(all))
	files[openAPIPath], errs[1] = indent(openAPI(*reflector))
	return files, errors.Join(errs[:]...)
}

// scalar describes the types that are written as one value, whatever they are in Go.
func scalar(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[api.Duration]():
		return &jsonschema.Schema{Type: "string", Pattern: `^(0|([0-9.]+(d|h|m|s|ms|us|µs|ns))+)$`}
	case reflect.TypeFor[api.Size]():
		return &jsonschema.Schema{Type: "string", Pattern: `^[0-9.]+ ?[MGTmgt]i?B?$`}
	case reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	case reflect.TypeFor[decimal.Decimal]():
		return &jsonschema.Schema{OneOf: []*jsonschema.Schema{{Type: "number"}, {Type: "string"}}}
	}
	return nil
}

func indent[T any](document T) ([]byte, error) {
	content, err := json.MarshalIndent(document, "", "  ")
	return append(content, '\n'), err
}
