package opencode

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

func TestPrompt(t *testing.T) {
	const diff = "--- /w/a\n+++ /w/a\n@@ -1 +1,2 @@\n--- old\n+Index: x\n+b\n"
	for given, want := range map[string]schemas.Prompt{
		`{"permission":"external_directory","metadata":{"command":"cat /x"},"dir":"/w","subagent":"general",
		  "call":{"tool":"bash","args":{"workdir":"sub"}}}`: {
			Kind: schemas.PromptShell, Tool: "bash", Command: "cat /x", Directory: "/w/sub", Subagent: "general",
		},
		`{"permission":"edit","call":{"tool":"apply_patch"},
		  "metadata":{"files":[{"filePath":"/w/a","movePath":"/w/.git/b"}],
		  "diff":` + encode("Index: /w/a\n=====\n"+diff) + `}}`: {
			Kind: schemas.PromptEdit, Tool: "apply_patch", Paths: []string{"/w/a", "/w/.git/b"}, Detail: diff,
			Lines: schemas.LineCount{Added: 2, Removed: 1},
		},
		`{"permission":"webfetch","metadata":{"url":"https://me@example.com:8/x"}}`: {
			Kind: schemas.PromptNetwork, Tool: "webfetch", Host: "example.com",
		},
		`{"permission":"db_drop","call":{"tool":"db_drop","args":{"command":"ls"}}}`: {
			Kind: schemas.PromptTool, Tool: "db_drop", Detail: "{\n  \"command\": \"ls\"\n}",
		},
	} {
		var r request
		require.NoError(t, json.Unmarshal([]byte(given), &r))
		require.Equal(t, want, r.prompt())
	}
}
