package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/allotproject/allot/services/gateway/httpapi"
)

// The part of OpenAPI 3.1 that allot needs.
type (
	httpDocument struct {
		OpenAPI    string                              `json:"openapi"`
		Info       info                                `json:"info"`
		Servers    []httpServer                        `json:"servers"`
		Security   []map[string][]string               `json:"security"`
		Paths      map[string]map[string]httpOperation `json:"paths"`
		Components components                          `json:"components"`
	}
	httpServer struct {
		URL string `json:"url"`
	}
	components struct {
		Schemas         jsonschema.Definitions    `json:"schemas"`
		SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
	}
	securityScheme struct {
		Type         string `json:"type"`
		Scheme       string `json:"scheme"`
		BearerFormat string `json:"bearerFormat"`
	}
	httpOperation struct {
		ID          string          `json:"operationId"`
		Summary     string          `json:"summary"`
		Parameters  []parameter     `json:"parameters,omitempty"`
		RequestBody *body           `json:"requestBody,omitempty"`
		Responses   map[string]body `json:"responses"`
	}
	parameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required,omitempty"`
		Style    string             `json:"style,omitempty"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	body struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content,omitempty"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
)

// describer gathers the named types that the routes refer to.
type describer struct {
	jsonschema.Reflector
	named jsonschema.Definitions
}

func openAPI(reflector jsonschema.Reflector) json.RawMessage {
	d := describer{reflector, jsonschema.Definitions{}}
	d.AllowAdditionalProperties, d.Namer = true, typeName
	doc := httpDocument{
		OpenAPI: "3.1.0", Info: info{Title: "allot", Version: "1"}, Servers: []httpServer{{httpapi.Prefix}},
		Security: []map[string][]string{{"token": {}}}, Paths: map[string]map[string]httpOperation{},
		Components: components{d.named, map[string]securityScheme{"token": {"http", "bearer", "USER:PASSWORD"}}},
	}
	for _, route := range httpapi.Routes {
		if doc.Paths[route.Path] == nil {
			doc.Paths[route.Path] = map[string]httpOperation{}
		}
		doc.Paths[route.Path][strings.ToLower(route.Method)] = d.operation(route)
	}
	data, _ := json.Marshal(doc) // the caller's encoding refuses what is empty
	return bytes.ReplaceAll(data, []byte(`"#/$defs/`), []byte(`"#/components/schemas/`))
}

// typeName tells the cluster file's types from the messages' of the same name.
func typeName(t reflect.Type) string {
	if t.Name() != "" && path.Base(t.PkgPath()) == "cluster" {
		return "Cluster" + t.Name()
	}
	return t.Name()
}

func (d *describer) schema(t reflect.Type, expanded, inline bool) *jsonschema.Schema {
	d.ExpandedStruct, d.DoNotReference = expanded, inline
	schema := d.ReflectFromType(t)
	maps.Copy(d.named, schema.Definitions)
	schema.Definitions, schema.Version = nil, ""
	return schema
}

func jsonBody(description string, schema *jsonschema.Schema) body {
	return body{description, map[string]media{"application/json": {schema}}}
}

func (d *describer) operation(route httpapi.Route) httpOperation {
	op := httpOperation{ID: route.Name, Summary: route.Summary, Responses: map[string]body{
		"default": jsonBody("A refusal", d.schema(reflect.TypeFor[httpapi.Refusal](), false, false)),
	}}
	switch {
	case route.Upgrade:
		op.Responses["101"] = body{Description: "The connection now speaks SSH"}
	case route.Result == nil:
		op.Responses["200"] = body{"Server-sent events", map[string]media{"text/event-stream": {&jsonschema.Schema{Type: "string"}}}}
	default:
		op.Responses["200"] = jsonBody("The result", d.schema(route.Result, route.Result.NumField() == 0, false))
	}
	request := d.schema(route.Request, true, !route.HasBody())
	for _, name := range route.Wildcards() {
		field, _ := request.Properties.Delete(name)
		request.Required = slices.DeleteFunc(request.Required, func(required string) bool { return required == name })
		op.Parameters = append(op.Parameters, parameter{Name: name, In: "path", Required: true, Schema: field})
	}
	if !route.HasBody() {
		op.Parameters = append(op.Parameters, queryParameters("", request)...)
	} else if request.Properties.Len() > 0 {
		op.RequestBody = new(jsonBody("The request", request))
	}
	return op
}

// queryParameters names the fields of a nested object with a dot.
func queryParameters(prefix string, object *jsonschema.Schema) (parameters []parameter) {
	for name, field := range object.Properties.FromOldest() {
		switch p := (parameter{Name: prefix + name, In: "query", Schema: field}); {
		case field.Properties != nil:
			parameters = append(parameters, queryParameters(p.Name+".", field)...)
		case field.Type == "object":
			p.Style = "deepObject"
			fallthrough
		default:
			parameters = append(parameters, p)
		}
	}
	return parameters
}
