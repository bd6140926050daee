package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestClusterSettingsAreWholeOrRefused(t *testing.T) {
	const whole = "database.url = 'postgres:///usher'\ntemporal.address = ' localhost:7233 '\n"
	c := Default()
	require.NoError(t, c.parse([]byte(whole+"node.name = ' Build-1 '\n[temporal.tls]\n")))
	require.Equal(t, "build-1", c.Node.Name)
	require.EqualValues(t, []string{"TEMPORAL_ADDRESS=localhost:7233", "TEMPORAL_TLS=true"}, c.Temporal.Env())

	for settings, refusal := range map[string]string{
		"node.name = 'a'":                                "needs database.url and temporal.address",
		whole + "node.name = 'a b'":                      "node.name is not",
		whole + "node.silent_after = '10ms'":             "under a second",
		whole + "temporal.tls.client_key_path = 'a.key'": "not an absolute path",
		"temporal.address = 'https://localhost:7233'":    "not HOST:PORT",
		"temporal.address = 'localhost'":                 "not HOST:PORT",
		"temporal.api_key = 'key'":                       "need temporal.address",
	} {
		c := Default()
		require.ErrorContains(t, c.parse([]byte(settings)), refusal, settings)
	}
}
