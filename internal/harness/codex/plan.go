// Package codex is the harness for Codex. Each seat has an app-server of its own, which runs the conversation,
// the hooks and the MCP servers, and a TUI attached to it. The daemon is the server's second client.
// A driven seat has the server alone, with its launcher for the only client.
package codex

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/drive"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// Harness runs Codex with per-launch overrides, and edits none of the user's files.
type Harness struct{}

var (
	_ harness.Agent   = Harness{}
	_ harness.Greeter = Harness{}
	_ drive.Harness   = Harness{}
)

const (
	homeVariable = "CODEX_HOME"
	install      = "Install Codex (npm install -g @openai/codex), and put it on the lead's PATH."
	// maxOverrideBytes is under the 128 KiB that Linux allows an argument.
	maxOverrideBytes = 120 << 10
)

var efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"}

// Plan implements harness.Harness.
func (Harness) Plan(l harness.Launch) (plan harness.Plan, err error) {
	if plan.Program, err = l.FindProgram("codex", install); err != nil {
		return plan, err
	}
	if plan.Env, err = l.AccountEnv(homeVariable); err != nil {
		return plan, err
	}
	l.Env = l.Env.Merge(plan.Env)
	plan.Profile = profileDir(l.Env, l.Dir)
	briefed, err := l.Briefed()
	if err != nil {
		return plan, err
	}
	user, err := takeUserFlags(l)
	if err != nil {
		return plan, err
	}
	var offers interfaces
	if !l.Driven {
		if offers, err = probe(plan.Program, l.Env); err != nil {
			return plan, err
		}
	}
	plan.Route = harness.Route{NextTurn: !l.Driven && (user.inPane || !offers.server), Roomy: true, Driven: l.Driven}
	if user.profile != "" && !plan.Route.NextTurn {
		return plan, schemas.Unsupported.Errorf("Codex's app-server takes no --profile").
			WithHint("Give the settings with -c, or, in a pane, add --no-daemon to do without waking.")
	}
	cfg, err := readConfig(plan.Profile, l.Dir, user)
	if err != nil {
		return plan, err
	}
	allowed, err := choosePermissions(l, user, cfg)
	if err != nil {
		return plan, err
	}
	if allowed = allowed.within(l, cfg); l.Sandbox {
		if err := checkSandbox(plan.Program, l); err != nil {
			return plan, err
		}
	}
	plan.PermissionMode = allowed.widest(user, cfg)
	effort, err := effortOverrides(l)
	if err != nil {
		return plan, err
	}
	ushers, err := usherOverrides(l, &plan, cfg)
	if err != nil {
		return plan, err
	}
	overrides := slices.Concat(user.overrides.args(), ushers.args(), allowed.overrides().args(), writable(l, user, cfg).args())
	if l.Lead != "" && !plan.Route.NextTurn { // or a worker's tool for asking works only while it plans
		overrides = slices.Insert(overrides, 0, "--config=features.default_mode_request_user_input=true")
	}
	prompt := ""
	if briefed {
		prompt = briefPrompt(l.Lead, plan.AddFile(l, briefFile, l.Brief))
	}
	if l.Driven {
		plan.Argv = slices.Concat([]string{"codex", "app-server"}, effort.args(), overrides, user.rest)
		plan.Untrusted = cfg.trust[resolved(l.Dir)] != trusted && !cfg.trustsRepository(l.Dir)
		plan.AddFile(l, drive.CourseFile, string(asJSON(newCourse(l, user, cfg, prompt))))
		return plan, nil
	}

	plan.Argv = []string{"codex"}
	if l.Resume != "" {
		plan.Argv = append(plan.Argv, "resume", l.Resume)
	}
	if model := cmp.Or(user.model, l.Model); model != "" {
		plan.Argv = append(plan.Argv, "--model="+model)
	}
	plan.Argv = append(plan.Argv, effort.args()...)
	switch {
	case plan.Route.NextTurn:
		if offers.noDaemon { // the shared one would run the seat's hooks in another pane's environment
			plan.Argv = append(plan.Argv, "--no-daemon")
		}
		plan.Argv = slices.Concat(plan.Argv, overrides, allowed.flags())
	default:
		plan.Server = slices.Concat([]string{"codex", "app-server", "--listen", "unix://" + l.Socket}, overrides)
		plan.Argv = slices.Concat(plan.Argv, []string{"--remote", "unix://" + l.Socket}, user.overrides.forTerminal().args())
		// An attached TUI asks about trust only if it is told the directory, and then also where Codex's own rule would not.
		if !cfg.trustsRepository(l.Dir) {
			plan.Argv = append(plan.Argv, "--cd", l.Dir)
		}
		if l.Resume == "" {
			plan.Argv = append(plan.Argv, allowed.flags()...)
		} else if allowed != (permissions{}) { // the TUI refuses the flags on a resume
			settings, _ := json.Marshal(allowed.settings(l, user, cfg)) // strings and booleans
			plan.AddFile(l, resumeFile, string(settings))
		}
	}
	plan.Argv = append(plan.Argv, user.rest...)
	if briefed {
		plan.Argv = append(plan.Argv, "--", prompt)
	}
	return plan, nil
}

func effortOverrides(l harness.Launch) (overrides, error) {
	effort, err := harness.OneOf("effort", l.Effort, efforts)
	if effort == "" {
		return nil, err
	}
	return overrides{set("model_reasoning_effort", effort)}, nil
}

func newCourse(l harness.Launch, user userFlags, cfg config, prompt string) course {
	c := course{Resume: l.Resume, Prompt: prompt, Model: cmp.Or(user.model, l.Model), MaxTurns: l.MaxTurns, Modes: map[harness.Mode]threadSettings{}}
	for mode, allowed := range modes {
		c.Modes[mode] = allowed.within(l, cfg).settings(l, user, cfg)
	}
	return c
}

// usherOverrides give the launch its instructions, hooks and MCP servers.
func usherOverrides(l harness.Launch, plan *harness.Plan, cfg config) (overrides, error) {
	if cfg.hooksOffIn != "" {
		return nil, schemas.HooksDisabled.Errorf("hooks are turned off in %s, and Usher's mail needs them", cfg.hooksOffIn).
			WithHint("Remove that setting, then try again.")
	}
	instructions := set("developer_instructions", l.Instructions()+cfg.Instructions)
	if len(instructions.value) > maxOverrideBytes {
		return nil, schemas.TooLarge.Errorf("the standing instructions are over %d KiB", maxOverrideBytes>>10).WithHint("Put the bulk in AGENTS.md.")
	}
	// In a file, because any user can read a process's arguments.
	bridge := plan.AddFile(l, "bridge.sh", "export "+environ.Secret+"="+text.ShellWords(l.Secret)+"\nexec "+
		text.ShellWords(slices.Concat([]string{l.Bridge}, l.BridgeArgs())...)+"\n")
	servers, err := serverOverrides(l, cfg, bridge)
	if l.Isolated {
		return slices.Concat(overrides{instructions}, isolation(), hookOverrides(l.Usher, usersHooks(plan.Profile)...), servers), err
	}
	return slices.Concat(overrides{instructions}, hookOverrides(l.Usher), servers), err
}

// Profile implements harness.Agent.
func (Harness) Profile(env environ.Env, dir string) string { return profileDir(env, dir) }

func profileDir(env environ.Env, dir string) string {
	return harness.Absolute(cmp.Or(env.Get(homeVariable), filepath.Join(env.Get("HOME"), ".codex")), dir)
}
