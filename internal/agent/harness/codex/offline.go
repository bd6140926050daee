package codex

import (
	"fmt"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
)

// The whole of a throw-away machine is in /tmp, which Codex would otherwise let every command write to.
const offlineConfig = `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
daemon_updates = false
plugins = false

[sandbox_workspace_write]
exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`

func offlineSettings(run harness.OfflineRun) harness.OfflineSettings {
	return harness.OfflineSettings{
		Env: environ.Env{"CODEX_HOME=" + run.ConfigDir, "SCRIPTED_KEY=" + harness.DummyKey},
		Files: map[string]string{
			filepath.Join(run.ConfigDir, "config.toml"): fmt.Sprintf(offlineConfig, run.ModelURL, run.Trusted),
		},
	}
}
