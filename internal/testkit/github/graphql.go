package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/usher-fleet/usher/internal/testkit/need"
)

var graphQLSchema = sync.OnceValues(func() (*ast.Schema, error) {
	source, err := os.ReadFile(filepath.Join(need.Octokit(), "graphql-schema/schema.graphql"))
	if err != nil {
		return nil, err
	}
	return gqlparser.LoadSchema(&ast.Source{Input: string(source)})
})

func (r *Repo) serveGraphQL(w http.ResponseWriter, req *http.Request) {
	if r.caller(req) == "" {
		http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
		return
	}
	var request struct {
		Query     string
		Variables object
	}
	decoder := json.NewDecoder(req.Body)
	decoder.UseNumber()
	_ = decoder.Decode(&request) // The query is then empty, and fails.
	reply, err := r.answer(request.Query, request.Variables)
	if err != nil {
		r.t.Errorf("a query breaks GitHub's description: %v", err)
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(reply)
}

// answer knows only when an issue was last edited.
func (r *Repo) answer(source string, variables object) (object, error) {
	schema, err := graphQLSchema()
	if err != nil {
		return nil, err
	}
	query, faults := gqlparser.LoadQueryWithRules(schema, source, nil)
	if len(faults) > 0 {
		return nil, faults
	}
	if len(query.Operations) != 1 {
		return nil, errors.New("it must have one operation")
	}
	if variables, err = validator.VariableValues(schema, query.Operations[0], variables); err != nil {
		return nil, err
	}
	arguments, selected := object{}, query.Operations[0].SelectionSet
	for _, wanted := range []string{"repository", "issue", "lastEditedAt"} {
		field, ok := selected[0].(*ast.Field)
		if !ok || len(selected) > 1 || field.Name != wanted || field.Alias != wanted {
			return nil, errors.New("the stand-in cannot answer it")
		}
		maps.Copy(arguments, field.ArgumentMap(variables))
		selected = field.SelectionSet
	}

	defer r.lock()()
	number, _ := strconv.Atoi(fmt.Sprint(arguments["number"]))
	i := r.find(number)
	if fmt.Sprint(arguments["owner"], "/", arguments["name"]) != fullName ||
		i == nil || i.pull != nil || i.deleted || i.moved {
		return object{
			"data":   object{"repository": object{"issue": nil}},
			"errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve to an Issue."}},
		}, nil
	}
	return object{"data": object{"repository": object{"issue": object{"lastEditedAt": i.bodyEdited}}}}, nil
}
