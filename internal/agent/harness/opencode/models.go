package opencode

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/schemas"
)

type model struct {
	Provider string `json:"providerID"`
	Name     string `json:"modelID"`
}

// findModel reads PROVIDER/NAME. A name alone is of a provider that the settings give it to, or else
// of their default model's. The plugin checks that there is such a model.
func (c config) findModel(name string) (model, error) {
	if provider, rest, whole := strings.Cut(name, "/"); whole || name == "" {
		return model{provider, rest}, nil
	}
	provider, _, _ := strings.Cut(c.defaultModel(), "/")
	var listing []string
	for _, file := range slices.Concat(c.users.files, c.projects.files) {
		for id, p := range file.Providers {
			if p.Models[name] != nil {
				listing = append(listing, id)
			}
		}
	}
	if len(listing) > 0 && !slices.Contains(listing, provider) {
		provider = slices.Min(listing)
	}
	if provider == "" {
		return model{}, schemas.InvalidArgument.Errorf("OpenCode needs the provider of the model %.60q", name).
			WithHint("Give it as PROVIDER/MODEL. `usher models opencode` lists them.")
	}
	return model{provider, name}, nil
}

// Models implements drive.Harness.
func (Harness) Models(_ context.Context, env environ.Env) (models []schemas.Model, _ error) {
	program, err := harness.Launch{Env: env, Dir: "/"}.FindProgram(Name, descriptor.InstallHint())
	if err != nil {
		return nil, err
	}
	cfg, err := readConfig(env, "/")
	if err != nil {
		return nil, err
	}
	listing, err := harness.Ask(program, env, "models", "--verbose")
	if err != nil {
		return nil, schemas.HarnessUnavailable.Errorf("%s did not answer: %v", Name, err).
			WithHint("See whether it starts by hand.")
	}
	// Each model is a line with its name, and then an indented object.
	for _, match := range regexp.MustCompile(`(?m)^(\S+)\n(\{\n(?: .*\n)*\})`).FindAllStringSubmatch(listing, -1) {
		var about struct {
			Name     string
			Variants map[string]json.RawMessage
		}
		_ = json.Unmarshal([]byte(match[2]), &about) // its name is enough
		models = append(models, schemas.Model{
			Harness: Name, Name: match[1], Description: about.Name, Default: match[1] == cfg.defaultModel(),
			Efforts: append([]string{}, slices.Sorted(maps.Keys(about.Variants))...),
		})
	}
	return models, nil
}
