package github

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/usher-fleet/usher/internal/testkit/need"
)

// object is a part of the description, or of a body that is held to it.
type object = map[string]any

// description is GitHub's OpenAPI document. It is large, so each part is decoded when it is first used.
type description struct {
	Paths      map[string]json.RawMessage
	Components map[string]map[string]json.RawMessage

	mu         sync.Mutex
	operations map[string]*operation
	resolved   map[string]any
}

var published = sync.OnceValues(func() (*description, error) {
	data, err := os.ReadFile(filepath.Join(need.Octokit(), "openapi/generated/api.github.com.json"))
	if err != nil {
		return nil, err
	}
	d := &description{operations: map[string]*operation{}, resolved: map[string]any{}}
	return d, json.Unmarshal(data, d)
})

type operation struct {
	query, path map[string]*shape
	body        *shape
	// replies has nil for a status with no body.
	replies map[int]*shape
}

// everywhere are statuses that GitHub's guide gives for any request, and its description only for some.
var everywhere = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}

func (d *description) operation(method, path string) (*operation, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if op := d.operations[method+path]; op != nil {
		return op, nil
	}
	found, ok := at(decode(d.Paths[path]), strings.ToLower(method)).(object)
	if !ok {
		return nil, fmt.Errorf("GitHub has no operation %s %s", method, path)
	}
	found = d.resolve(found).(object)
	op := &operation{query: map[string]*shape{}, path: map[string]*shape{}, replies: map[int]*shape{}}
	for _, parameter := range list(found["parameters"]) {
		in := op.path
		if at(parameter, "in") == "query" {
			in = op.query
		}
		in[at(parameter, "name").(string)] = newShape(at(parameter, "schema"))
	}
	op.body = newShape(at(found, "requestBody", "content", "application/json", "schema"))
	for code, reply := range found["responses"].(object) {
		status, _ := strconv.Atoi(code)
		op.replies[status] = newShape(at(reply, "content", "application/json", "schema"))
	}
	for _, status := range everywhere {
		if op.replies[status] == nil {
			op.replies[status] = newShape(d.resolve(object{"$ref": "#/components/schemas/basic-error"}))
		}
	}
	d.operations[method+path] = op
	return op, nil
}

// resolve replaces each reference with what it names, and writes OpenAPI's nullable as JSON Schema does.
func (d *description) resolve(node any) any {
	switch node := node.(type) {
	case []any:
		for i := range node {
			node[i] = d.resolve(node[i])
		}
	case object:
		if ref, ok := node["$ref"].(string); ok {
			if d.resolved[ref] == nil {
				parts := strings.Split(ref, "/")
				d.resolved[ref] = d.resolve(decode(d.Components[parts[2]][parts[3]]))
			}
			return d.resolved[ref]
		}
		delete(node, "examples")
		for key := range node {
			node[key] = d.resolve(node[key])
		}
		if parts := list(node["allOf"]); len(parts) > 0 {
			// This changes no verdict, and lets complete and undescribed see the fields of each part.
			properties := object{}
			var required []any
			for _, part := range append(parts, node) {
				fields, _ := at(part, "properties").(object)
				maps.Copy(properties, fields)
				required = append(required, list(at(part, "required"))...)
			}
			node["properties"] = properties
			if len(required) > 0 {
				node["required"] = required
			}
		}
		if node["nullable"] == true {
			delete(node, "nullable")
			return object{"anyOf": []any{node, object{"type": "null"}}, "nullable": true}
		}
	}
	return node
}

func (op *operation) checkRequest(r *http.Request, body []byte) error {
	var faults []error
	for name, shape := range op.path {
		faults = append(faults, shape.checkParameter(name, r.PathValue(name)))
	}
	for name, values := range r.URL.Query() {
		if op.query[name] == nil {
			return fmt.Errorf("there is no parameter %s", name)
		}
		faults = append(faults, op.query[name].checkParameter(name, values[0]))
	}
	if op.body != nil {
		faults = append(faults, op.body.check(decode(body)))
	} else if len(body) > 0 {
		return errors.New("it takes no body")
	}
	return errors.Join(faults...)
}

// encodeReply adds to a reply the required fields that it lacks, checks it, and encodes it.
func (op *operation) encodeReply(status int, reply any) ([]byte, error) {
	shape, ok := op.replies[status]
	if !ok {
		return nil, fmt.Errorf("it never answers %d", status)
	}
	if shape == nil {
		return nil, nil
	}
	data, err := json.Marshal(reply)
	if err != nil {
		return nil, err
	}
	whole := complete(shape.schema, decode(data))
	data, err = json.Marshal(whole)
	return data, errors.Join(err, shape.check(whole))
}

// shape is one schema.
type shape struct {
	schema   any
	compiled func() (*jsonschema.Schema, error)
}

func newShape(schema any) *shape {
	if schema == nil {
		return nil
	}
	return &shape{schema, sync.OnceValues(func() (*jsonschema.Schema, error) {
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(jsonschema.Draft7)
		if err := compiler.AddResource("urn:github", schema); err != nil {
			return nil, err
		}
		return compiler.Compile("urn:github")
	})}
}

func (s *shape) check(value any) error {
	compiled, err := s.compiled()
	if err != nil {
		return err
	}
	return errors.Join(compiled.Validate(value), undescribed(s.schema, value))
}

func (s *shape) checkParameter(name, text string) error {
	var value any = text
	if at(s.schema, "type") != "string" {
		value = decode([]byte(text))
	}
	if err := s.check(value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// undescribed finds a field that the schema does not name. JSON Schema allows those, and so would allow a typo.
func undescribed(schema, value any) error {
	schema = branch(schema, value)
	var faults []error
	for _, item := range list(value) {
		faults = append(faults, undescribed(at(schema, "items"), item))
	}
	if fields, ok := value.(object); ok && at(schema, "properties") != nil {
		for name, field := range fields {
			if at(schema, "properties", name) == nil {
				return fmt.Errorf("there is no field %s", name)
			}
			faults = append(faults, undescribed(at(schema, "properties", name), field))
		}
	}
	return errors.Join(faults...)
}

// complete fills in the many required fields that the stand-in has no use for. It changes none that is there.
func complete(schema, value any) any {
	if value == nil && at(schema, "nullable") == true {
		return nil
	}
	schema = branch(schema, value)
	if value == nil {
		value = placeholder(schema)
	}
	for i, item := range list(value) {
		list(value)[i] = complete(at(schema, "items"), item)
	}
	if fields, ok := value.(object); ok {
		names := slices.Collect(maps.Keys(fields))
		for _, name := range list(at(schema, "required")) {
			if _, given := fields[name.(string)]; !given {
				names = append(names, name.(string))
			}
		}
		for _, name := range names {
			fields[name] = complete(at(schema, "properties", name), fields[name])
		}
	}
	return value
}

func placeholder(schema any) any {
	if choices := list(at(schema, "enum")); len(choices) > 0 {
		return choices[0]
	}
	switch at(schema, "format") {
	case "date-time":
		return "2020-01-01T00:00:00Z"
	case "uri":
		return "https://unused.invalid/"
	}
	switch at(schema, "type") {
	case "object":
		return object{}
	case "array":
		return []any{}
	case "integer", "number":
		return json.Number("0")
	case "boolean":
		return false
	case "string":
		return ""
	}
	return nil
}

// branch is the first of a schema's alternatives that has all of the value's fields.
func branch(schema, value any) any {
	choices := slices.Concat(list(at(schema, "anyOf")), list(at(schema, "oneOf")))
	if len(choices) == 0 {
		return schema
	}
	fields, _ := value.(object)
	fits := slices.IndexFunc(choices, func(choice any) bool {
		for name := range fields {
			if at(choice, "properties", name) == nil {
				return false
			}
		}
		return true
	})
	return branch(choices[max(fits, 0)], value)
}

func at(node any, keys ...string) any {
	for _, key := range keys {
		fields, _ := node.(object)
		node = fields[key]
	}
	return node
}

func list(node any) []any {
	items, _ := node.([]any)
	return items
}

// decode is nil for what is not JSON, which then fails whatever wants a value.
func decode(data []byte) any {
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	return value
}
