package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAProjectNamesItsPortVariables(t *testing.T) {
	p, err := ParseProject("[worktree]\nport_variables = ['PORT', 'api_port']")
	require.NoError(t, err)
	require.Equal(t, []string{"PORT", "api_port"}, Default().With(p).Worktree.PortVariables)
	for setting, complaint := range map[string]string{
		"ports = -1":                             "from 0 to 200",
		"ports = 1\nport_variables = ['A', 'B']": "is only 1",
		"port_variables = ['$PORT']":             "not a variable's name",
		"port_variables = ['PATH']":              "means something else",
		"port_variables = ['USHER_LAUNCH']":      "means something else",
		"port_variables = ['A', 'A']":            "twice",
	} {
		_, err := ParseProject("[worktree]\n" + setting)
		require.ErrorContains(t, err, complaint)
	}
}
