package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/usher-fleet/usher/internal/money"
	"github.com/usher-fleet/usher/internal/text"
)

// ExplainSyntax gives the likely cause of what is not TOML. It repeats no value, since that may
// be a credential, and the error goes to whoever runs a command.
func ExplainSyntax(source string, err error) error {
	malformed, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	number, _ := malformed.Position()
	lines := strings.Split(source, "\n")
	line := strings.Trim(lines[min(number, len(lines))-1], " \t\r")
	return fmt.Errorf("line %d: %s", number, syntaxCause(line, malformed.Error()))
}

func syntaxCause(line, complaint string) string {
	name := regexp.MustCompile(`^[\w.-]{0,80}`).FindString(line)
	value, assigned := strings.CutPrefix(strings.TrimSpace(line[len(name):]), "=")
	value, assigned = strings.TrimSpace(value), assigned && name != ""
	heading := strings.HasPrefix(line, "[")
	switch repeated := strings.Contains(complaint, "already") || strings.Contains(complaint, "should be a"); {
	case repeated && heading:
		return "this table is given twice; put its settings under one heading"
	case repeated:
		return strings.TrimSpace(name+" is given twice") + "; remove one of the two"
	case strings.ContainsFunc(line, func(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) }):
		return "it has a no-break space, as text from a web page may; type a plain space in its place"
	case strings.HasPrefix(line, "```"):
		return "``` is Markdown, and not part of the settings; remove that line"
	case heading:
		return "a heading is a name in brackets, alone on its line, such as [limits]"
	case strings.HasPrefix(line, "//"), strings.HasPrefix(line, ";"):
		return "a comment starts with #"
	case strings.Contains(complaint, "array"):
		return `a list is values in brackets, with commas between them, such as ["a", "b"]`
	case strings.Contains(complaint, "escape"):
		return `a \ in double quotes must be doubled; or use single quotes`
	case !assigned:
		return `a line is a [heading], a # comment, or name = "value"; or a quote or bracket above is left open`
	case value == "" || value[0] == '#':
		return name + " has no value"
	case strings.IndexAny(value, "“”„‘’") == 0:
		return "the value of " + name + ` has curly quotes; use straight ones (")`
	case strings.ContainsAny(value[:1], `"'[{`):
		return "the quotes or brackets in the value of " + name + " do not pair up, or something follows them"
	}
	return fmt.Sprintf(`the value of %s needs quotes, as in %[1]s = "…"`, name)
}

// describeBadValue says what a setting takes. The library's own message names Go's types.
func describeBadValue(mistake *toml.DecodeError) string {
	key, cause := strings.Join(mistake.Key(), "."), strings.TrimPrefix(mistake.Error(), "toml: ")
	if !strings.HasPrefix(cause, "cannot decode") && !strings.HasPrefix(cause, "cannot store") {
		return fmt.Sprintf("%.80s: %s", key, cause) // the setting's own type refused it
	}
	takes := "a value of another kind"
	switch t := knownKeys(mistake.Key())[strings.ToLower(key)]; {
	case t == nil:
	case isTable(t):
		takes = fmt.Sprintf("settings of its own, on the lines below [%.80s]", key)
	case t.Kind() == reflect.Slice:
		takes = `a list, such as ["a", "b"]`
	case t.Kind() == reflect.Float64:
		takes = "a number, with no quotes"
	case t.Kind() == reflect.Bool:
		takes = "true or false, with no quotes"
	case t.Kind() == reflect.String, t.Kind() == reflect.Struct:
		takes = "one text, in quotes"
	default:
		takes = "a whole number, with no quotes"
	}
	return fmt.Sprintf("%.80s takes %s", key, takes)
}

// describeUnknown says that a key names no setting, and which one was probably meant.
func describeUnknown(key []string) string {
	unknown := fmt.Sprintf("there is no setting %.80q", strings.Join(key, "."))
	if meant := likelyKeys(key); len(meant) > 0 {
		return unknown + "; did you mean " + text.Choices(meant) + "?"
	}
	return unknown
}

// likelyKeys looks for a slip in the whole key, and then for its last name under any heading.
func likelyKeys(key []string) (likely []string) {
	known := slices.Sorted(maps.Keys(knownKeys(key)))
	typed := strings.Join(key, ".")
	beside := slices.DeleteFunc(slices.Clone(known), func(k string) bool { return strings.Count(k, ".") != len(key)-1 })
	if likely = text.Nearest(typed, beside); likely != nil {
		return likely
	}
	var lastNames []string
	for _, k := range known {
		lastNames = append(lastNames, k[strings.LastIndex(k, ".")+1:])
	}
	near := text.Nearest(key[len(key)-1], lastNames)
	for i, k := range known {
		if slices.Contains(near, lastNames[i]) {
			likely = append(likely, k)
		}
	}
	return likely
}

// knownKeys has the type of each table and setting, with those of the profile, price or harness that key is in.
func knownKeys(key []string) map[string]reflect.Type {
	nameIn := func(table, placeholder string) string {
		if len(key) > 1 && strings.EqualFold(key[0], table) {
			return strings.ToLower(key[1])
		}
		return placeholder
	}
	profile, model, added := nameIn("profiles", "NAME"), nameIn("prices", "MODEL"), nameIn("harnesses", "NAME")
	known := map[string]reflect.Type{}
	sample := Config{
		Profiles: map[string]Profile{profile: {}}, Prices: money.Prices{model: {}},
		Harnesses: Harnesses{added: {}}, Temporal: Temporal{TLS: &TemporalTLS{}},
	}
	walk("", reflect.ValueOf(sample), func(key string, v reflect.Value) { known[key] = v.Type() })
	return known
}
