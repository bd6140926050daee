package launcher

import (
	"context"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/system/proc"
)

// EndCommands ends what the harness of the launch with this folder has left running. Its launcher
// does that itself, unless it was killed.
func EndCommands(ctx context.Context, dir string) {
	spec, _ := home.ReadJSON[Spec](filepath.Join(dir, specFile)) // one that was never written has no commands
	spec.endCommands(ctx)
}

func (s Spec) endCommands(ctx context.Context) {
	if s.CommandMark == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 3*serverGrace)
	defer cancel()
	_ = proc.Family{Mark: s.CommandMark}.End(ctx, serverGrace) // what survives a kill is beyond a launcher
}
