// Package contract derives JSON Schemas from the types in package schemas.
package contract

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/usher-fleet/usher/schemas"
)

// Schema describes one of the contract's types.
func Schema(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		// A plain list, not "null or a list", which some models' tool schemas cannot say.
		reflect.TypeFor[[]string]():             {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
		reflect.TypeFor[schemas.ReportStatus](): oneOf(schemas.ReportProgress, schemas.ReportQuestion, schemas.ReportDone, schemas.ReportFailed),
	}})
	if err != nil {
		panic(err) // a test derives every one
	}
	return schema
}

func oneOf(values ...any) *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Enum: values} }
