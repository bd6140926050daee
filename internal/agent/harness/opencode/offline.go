package opencode

import (
	"fmt"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
)

const offlineConfig = `{
  "$schema": "https://opencode.ai/config.json",
  "model": "scripted/scripted",
  "enabled_providers": ["scripted"],
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": "{env:SCRIPTED_KEY}"},
    "models": {"scripted": {
      "limit": {"context": 10000000, "output": 8000},
      "variants": {"low": {"reasoningEffort": "low"}, "high": {"reasoningEffort": "high"}}
    }}
  }}
}
`

func offlineSettings(run harness.OfflineRun) harness.OfflineSettings {
	return harness.OfflineSettings{
		Env: environ.Env{
			dirVariable + "=" + run.ConfigDir, "SCRIPTED_KEY=" + harness.DummyKey,
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"npm_config_registry=" + run.ModelURL, // which has no packages, and says so
		},
		Files: map[string]string{
			filepath.Join(run.ConfigDir, "opencode.json"): fmt.Sprintf(offlineConfig, run.ModelURL),
			string(harness.TrustListIn(run.ConfigDir)):    run.Trusted + "\n",
		},
	}
}
