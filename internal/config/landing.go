package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// Landing says how work gets onto its target branch.
type Landing struct {
	// Via is local, push or pull_request. By default nothing leaves the machine.
	Via schemas.LandingVia `toml:"via"`
	// Remote is the one that is pushed to. By default it is the target's own, or else origin.
	Remote string `toml:"remote"`
	// Merge lets Usher merge its pull requests. By default people do.
	Merge bool `toml:"merge"`
	// Branches are the only ones on which agents may land, and there a lead in any mode but plan may.
	// If it is not given, a lead that may edit unasked may land on any.
	Branches Branches `toml:"branches"`
	// Attempts is how often work may come to the gate before Usher gives up on it.
	Attempts int `toml:"attempts"`
	// Batch is how many waiting branches are merged and checked together.
	Batch int `toml:"batch"`
	// Retries is how often a check that fails is run again. The default is none, since each can hide a real fault.
	Retries int `toml:"retries"`
	// Protected are more files, folders and patterns that a branch may change only with the owner's approval.
	Protected []string `toml:"protected"`
	// Strategy is merge, squash or rebase. By default it follows the repository's merge.ff.
	Strategy string `toml:"strategy"`
	// Message is a template for the message of a merge or a squash.
	Message string `toml:"message"`
}

// Style is the settings that shape a landing's commits.
func (l Landing) Style() worktree.Style {
	return worktree.Style{
		Strategy: worktree.Strategy(strings.ToLower(strings.TrimSpace(l.Strategy))),
		Message:  l.Message,
	}
}

func (l *Landing) check() error {
	words := strings.Fields(strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToLower(string(l.Via))))
	switch via := cmp.Or(schemas.LandingVia(strings.Join(words, "_")), schemas.ViaLocal); via {
	case schemas.ViaLocal, schemas.ViaPush, schemas.ViaPullRequest:
		l.Via = via
	case "pr":
		l.Via = schemas.ViaPullRequest
	default:
		return fmt.Errorf("landing.via is %.40q, and not local, push or pull_request", l.Via)
	}
	l.Remote = strings.TrimSpace(l.Remote)
	return l.Style().Check()
}
