package doctor

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/home"
)

func TestEveryAgentHasTheVersionThatTheTestsRun(t *testing.T) {
	pinned, err := home.ReadJSON[struct{ Dependencies map[string]string }]("../../tools/harness/package.json")
	require.NoError(t, err)
	for _, name := range harnesses.Names() {
		if _, ok := harnesses.Agent(name); ok {
			require.NotEmpty(t, tested[name].version, name)
			require.Equal(t, pinned.Dependencies[tested[name].npm], tested[name].version, name)
		}
	}
}
