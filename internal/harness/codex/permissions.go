package codex

import (
	"cmp"
	"slices"

	"github.com/usher-fleet/usher/internal/harness"
)

const (
	readOnly       = "read-only"
	workspaceWrite = "workspace-write"
	fullAccess     = "danger-full-access"

	onRequest = "on-request"
	never     = "never"
	byUser    = "user"
	byReview  = "auto_review"
)

// permissions is a mode in Codex's terms: what commands may touch, whether to ask for more, and who answers.
type permissions struct{ sandbox, approval, reviewer string }

var modes = map[harness.Mode]permissions{
	harness.Planning:    {readOnly, never, byUser},
	harness.DontAsk:     {readOnly, never, byUser},
	harness.Manual:      {readOnly, onRequest, byUser},
	harness.AcceptEdits: {workspaceWrite, onRequest, byUser},
	harness.Auto:        {workspaceWrite, onRequest, byReview},
	harness.Bypass:      {fullAccess, never, byUser},
}

// mode is the narrowest that covers p.
func (p permissions) mode() harness.Mode {
	switch {
	case p.sandbox != readOnly && p.sandbox != workspaceWrite:
		return harness.Bypass
	case p.approval != never && cmp.Or(p.reviewer, byUser) != byUser:
		return harness.Auto
	case p.sandbox == workspaceWrite:
		return harness.AcceptEdits
	case p.approval == never:
		return harness.DontAsk
	}
	return harness.Manual
}

func (p permissions) or(other permissions) permissions {
	return permissions{cmp.Or(p.sandbox, other.sandbox), cmp.Or(p.approval, other.approval), cmp.Or(p.reviewer, other.reviewer)}
}

func (s settings) permissions() permissions {
	approval, _ := s.Approval.(string)
	return permissions{s.Sandbox, approval, s.Reviewer}
}

// choosePermissions is what the launch asks for: a flag before a -c, and either before the mode.
func choosePermissions(l harness.Launch, user userFlags, cfg config) (permissions, error) {
	mode, err := harness.ParseMode(l.PermissionMode)
	return user.permissions.or(cfg.fromArgs.permissions()).or(modes[mode]), err
}

// effective fills in from the user's settings what the launch leaves open.
func (p permissions) effective(cfg config) permissions {
	builtIn := map[string]string{"": workspaceWrite, ":workspace": workspaceWrite, ":read-only": readOnly}
	named := permissions{sandbox: cmp.Or(builtIn[cfg.Named], fullAccess)} // a profile of the user's own could allow anything
	if cfg.Named != "" {
		p = p.or(named)
	}
	return p.or(cfg.permissions()).or(named).or(modes[harness.Manual])
}

func (p permissions) widest(user userFlags, cfg config) harness.Mode {
	if p = p.effective(cfg); user.unbounded || len(user.writable) > 0 && p.sandbox != readOnly {
		return harness.Bypass
	}
	return p.mode()
}

func (p permissions) overrides() (all overrides) {
	for _, o := range [][2]string{{"sandbox_mode", p.sandbox}, {"approval_policy", p.approval}, {"approvals_reviewer", p.reviewer}} {
		if o[1] != "" {
			all = append(all, set(o[0], o[1]))
		}
	}
	return all
}

// flags are for the TUI, which would otherwise ask its server for what the user's own config says.
func (p permissions) flags() (flags []string) {
	if p.sandbox != "" {
		flags = append(flags, "--sandbox="+p.sandbox)
	}
	if p.approval != "" {
		flags = append(flags, "--ask-for-approval="+p.approval)
	}
	return append(flags, permissions{reviewer: p.reviewer}.overrides().args()...)
}

func writableRoots(l harness.Launch, user userFlags, cfg config) []string {
	roots := slices.Clone(cfg.Workspace.Writable) // an override replaces the user's list
	for _, dir := range slices.Concat(l.Writable, user.writable) {
		roots = append(roots, harness.Absolute(dir, l.Dir))
	}
	return roots
}

func writable(l harness.Launch, user userFlags, cfg config) overrides {
	if len(l.Writable)+len(user.writable) == 0 {
		return nil
	}
	return overrides{set("sandbox_workspace_write.writable_roots", writableRoots(l, user, cfg))}
}

// resumeFile holds the threadSettings of a resumed launch. A resumed thread has its old ones until it is told others.
const resumeFile = "resume.json"

type threadSettings struct {
	Thread   string `json:"threadId"`
	Approval string `json:"approvalPolicy,omitempty"`
	Reviewer string `json:"approvalsReviewer,omitempty"`
	Sandbox  struct {
		Type     string   `json:"type"`
		Writable []string `json:"writableRoots,omitempty"`
		Network  bool     `json:"networkAccess,omitempty"`
		NoTmp    bool     `json:"excludeSlashTmp,omitempty"`
		NoTmpDir bool     `json:"excludeTmpdirEnvVar,omitempty"`
	} `json:"sandboxPolicy,omitzero"`
}

func (p permissions) settings(l harness.Launch, user userFlags, cfg config) threadSettings {
	s := threadSettings{Thread: l.Resume, Approval: p.approval, Reviewer: p.reviewer}
	s.Sandbox.Type = map[string]string{readOnly: "readOnly", workspaceWrite: "workspaceWrite", fullAccess: "dangerFullAccess"}[p.sandbox]
	if w := cfg.Workspace; p.sandbox == workspaceWrite {
		s.Sandbox.Writable, s.Sandbox.Network, s.Sandbox.NoTmp, s.Sandbox.NoTmpDir = writableRoots(l, user, cfg), w.Network, w.NoTmp, w.NoTmpDir
	}
	return s
}
