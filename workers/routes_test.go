package workers

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/backup"
	"github.com/usher-fleet/usher/internal/contract"
	"github.com/usher-fleet/usher/internal/testkit/generated"
)

func TestEveryOperationIsRoutedAndHasItsSchemas(t *testing.T) {
	var declared []byte
	files, _ := filepath.Glob("../schemas/*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		declared = append(declared, source...)
	}
	routes := new(daemon).routes()
	maps.Copy(routes, offlineRoutes(backup.Keeper{}))
	for _, match := range regexp.MustCompile(`\{Name: "(\w+)"`).FindAllStringSubmatch(string(declared), -1) {
		route, ok := routes[match[1]]
		require.True(t, ok, "%s has no route", match[1])
		encoded, err := json.MarshalIndent(jsonschema.Schema{
			Schema: "https://json-schema.org/draft/2020-12/schema", Title: match[1],
			Defs: map[string]*jsonschema.Schema{"request": contract.Schema(route.request), "result": contract.ResultSchema(route.result)},
		}, "", "  ")
		require.NoError(t, err)
		generated.File(t, "../schemas/json/"+match[1]+".json", string(encoded)+"\n")
	}
}
