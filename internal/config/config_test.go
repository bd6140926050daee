package config

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func load(t *testing.T, content string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return Load(path)
}

func TestLoad(t *testing.T) {
	for _, content := range []string{"[mail]\nhold = \"90s\"", "\ufeff[Mail]\r\nHOLD = \"90\"\r\n", "mail.hold = 90"} {
		c, err := load(t, content)
		require.NoError(t, err, content)
		require.Equal(t, 90*time.Second, c.Mail.Hold.Duration, content)
		require.Equal(t, Default().Mail.AckDeadline, c.Mail.AckDeadline)
	}
	for content, why := range map[string]string{
		"\n[mail]\nhodl = 1":          `line 3: there is no setting "mail.hodl"`,
		"[mail]\nhold = \"soon\"":     "not a length of time",
		"[mail":                       "line 1",
		"[mail]\nwake_threshold = 10": "from 0 to 9",
	} {
		_, err := load(t, content)
		require.ErrorContains(t, err, why)
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	for section := range reflect.TypeFor[Config]().Fields() {
		fields, prefix := section.Type, section.Tag.Get("toml")+"."
		if fields.Kind() == reflect.Map {
			fields, prefix = fields.Elem(), ""
		}
		for setting := range fields.Fields() {
			require.Contains(t, string(doc), "`"+prefix+setting.Tag.Get("toml")+"`")
		}
	}
}
