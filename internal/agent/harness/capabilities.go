package harness

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/text"
)

// Capabilities is what a harness can do, as it is installed. One that is missing can do nothing.
type Capabilities struct {
	Installed bool   `json:"installed"`
	Path      string `json:"path,omitempty"`
	Version   string `json:"version,omitempty"`

	// Abilities are the descriptor's, tested or not, less any that this version lacks.
	Abilities []Ability `json:"abilities"`

	// Note says what is missing, or what to do about it.
	Note string `json:"note,omitempty"`
	// Remedy is set where updating the harness would not help.
	Remedy string `json:"remedy,omitempty"`
}

// AgentCapabilities looks for an agent's program. If that is there, it reports what the descriptor
// declares, and the caller takes out what the installed version lacks.
func AgentCapabilities(d Descriptor, env environ.Env) Capabilities {
	path, err := env.LookPath(d.ProgramName(), "/")
	if err != nil {
		return Capabilities{Note: d.InstallHint()}
	}
	version, _ := Ask(path, env, "--version") // one that will not say may still run
	return Capabilities{
		Installed: true, Path: path, Version: regexp.MustCompile(`\d+\.\d(\S*\w)?`).FindString(version),
		Abilities: slices.Concat(d.Abilities, d.Untested),
	}
}

// Ask runs a harness with arguments that make it print something and exit.
func Ask(program string, env environ.Env, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	var out, complaint strings.Builder
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = env.WithoutLaunch(), "/", &out, &complaint
	err := proc.Run(cmd)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && complaint.Len() > 0:
		err = fmt.Errorf("%s (%w)", text.Line(text.Tail(complaint.String(), 500)), err)
	}
	return out.String(), err
}
