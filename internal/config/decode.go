package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// decode reads source over the settings that c has.
func (c *Config) decode(source string) error {
	// Reading it with no types first tells a mistake in the syntax from one in a setting.
	var document map[string]any
	if err := toml.Unmarshal([]byte(source), &document); err != nil {
		return ExplainSyntax(source, err)
	}
	c.noteGiven("", document)

	err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(c)
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, unknown := range missing.Errors {
			if line, _ := unknown.Position(); !isNamedResource(unknown.Key()) {
				return fmt.Errorf("line %d: %s", line, describeUnknown(unknown.Key()))
			}
		}
		return c.Resources.decodeNamed(document)
	}
	mistake, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := mistake.Position()
	return fmt.Errorf("line %d: %s", line, describeBadValue(mistake))
}

func (c *Config) noteGiven(prefix string, table map[string]any) {
	for name, value := range table {
		key := prefix + strings.ToLower(name)
		c.given[key] = true
		if inner, ok := value.(map[string]any); ok {
			c.noteGiven(key+".", inner)
		}
	}
}
