package acp

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/schemas"
)

// checkNode refuses a program that would run on a Node.js that is too old for it. One that names its
// own Node.js, or brings it along, is not checked.
func (h Harness) checkNode(program string, env environ.Env) error {
	if h.node == 0 || !runsOnNodeFromPath(program) {
		return nil
	}
	found := "there is none on the PATH"
	if node, err := env.LookPath("node", "/"); err == nil {
		var major int
		version, _ := harness.Ask(node, env, "--version")
		if _, err := fmt.Sscanf(version, "v%d.", &major); err != nil || major >= h.node {
			return nil //nolint:nilerr // one that will not say may still do
		}
		found = node + " is " + strings.TrimSpace(version)
	}
	return schemas.HarnessUnavailable.Errorf("%s needs Node.js %d or later, and %s", h.descriptor.Title, h.node, found).
		WithHint("Install Node.js %d or later, and put it first on the lead's PATH.", h.node)
}

func runsOnNodeFromPath(program string) bool {
	f, err := os.Open(program)
	if err != nil {
		return false
	}
	defer f.Close()
	first, _ := bufio.NewReader(f).ReadSlice('\n')
	return strings.HasPrefix(string(first), "#!/usr/bin/env ") && strings.Contains(string(first), " node")
}
