package herdr

import (
	"cmp"
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/system/environ"
)

// Machine is one that Herdr, since 0.9, has saved. Target is a destination for ssh.
type Machine struct {
	Label  string `json:"label"`
	Target string `json:"target"`
	// Enabled is nil if Herdr does not say.
	Enabled *bool `json:"enabled"`
}

// Machines asks Herdr's command, since its socket has no such list. They are only suggestions, so there
// are none if Herdr is missing, or too old.
func Machines(ctx context.Context, env environ.Env) (saved []Machine) {
	program, err := env.LookPath(cmp.Or(env.Get("HERDR_BIN_PATH"), "herdr"), "/")
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "machine", "list", "--json")
	cmd.Env, cmd.WaitDelay = env, time.Second
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &saved) != nil {
		return nil
	}
	return slices.DeleteFunc(saved, func(m Machine) bool { return m.Target == "" || m.Enabled != nil && !*m.Enabled })
}
