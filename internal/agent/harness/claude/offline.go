package claude

import (
	"encoding/json"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
)

// offlineSettings answers the dialogs of a first start, as a person who uses Claude Code has done.
func offlineSettings(run harness.OfflineRun) harness.OfflineSettings {
	type project struct {
		Trusted bool `json:"hasTrustDialogAccepted"`
	}
	state, _ := json.Marshal(struct { // these types always encode
		Onboarded bool                `json:"hasCompletedOnboarding"`
		Keys      map[string][]string `json:"customApiKeyResponses"`
		Projects  map[string]project  `json:"projects"`
	}{
		true,
		map[string][]string{"approved": {harness.DummyKey}, "rejected": {}},
		map[string]project{run.Trusted: {true}},
	})
	return harness.OfflineSettings{
		Env: environ.Env{
			"CLAUDE_CONFIG_DIR=" + run.ConfigDir,
			"ANTHROPIC_API_KEY=" + harness.DummyKey, "ANTHROPIC_BASE_URL=" + run.ModelURL,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
			"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
		},
		Files: map[string]string{filepath.Join(run.ConfigDir, ".claude.json"): string(state)},
	}
}
