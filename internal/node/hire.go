package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/host/hosts"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Hire accepts a hire that this machine can run, and waits a while for its outcome.
func (n *Node) Hire(ctx context.Context, c fleet.Call, req schemas.HireRequest) (schemas.HireResult, error) {
	if err := n.accept(ctx, c, req); err != nil {
		return schemas.HireResult{}, err
	}
	failpoint.Reach("hire-stored")
	return n.Fleet.AwaitHire(ctx, c)
}

// HandOffToHire is Hire, answered as a handoff.
func (n *Node) HandOffToHire(ctx context.Context, c fleet.Call, req schemas.HireRequest) (schemas.Handoff, error) {
	if err := n.accept(ctx, c, req); err != nil {
		return schemas.Handoff{}, err
	}
	return n.Fleet.AwaitHandoff(ctx, c)
}

func (n *Node) accept(ctx context.Context, c fleet.Call, req schemas.HireRequest) error {
	// A resend gets the first result, even if the checks would fail now.
	if arrived, err := n.Fleet.Arrived(ctx, c); arrived || err != nil {
		return err
	}
	recruit, env, err := n.recruit(ctx, c, req)
	if err != nil {
		return err
	}
	// The environment is on disk before the ledger can name it.
	occupant := recruit.Launch.OccupantID
	if err := home.WriteDurable(n.Home.Env(occupant), env.Encode()); err != nil {
		return err
	}
	defer n.forgetEnv(context.WithoutCancel(ctx), occupant)
	failpoint.Reach("hire-checked")
	return n.Fleet.Hire(ctx, c, recruit)
}

// recruit fills in a hire's defaults, and refuses one that could not start. It changes nothing.
func (n *Node) recruit(ctx context.Context, c fleet.Call, req schemas.HireRequest) (r fleet.Recruit, env environ.Env, err error) {
	if req, err = fleet.CheckHire(req); err != nil {
		return r, nil, err
	}
	if env, err = n.inheritance(c); err != nil {
		return r, nil, err
	}
	if req.WorkingDirectory, err = directory(req.WorkingDirectory, c.Peer.Dir, env); err != nil {
		return r, nil, err
	}
	req.Harness = cmp.Or(req.Harness, harnesses.Default)
	l := newLaunch(req.Harness)
	if l.Wakeable && req.PermissionMode == "" {
		lead, err := n.Fleet.Occupant(ctx, c.Seat.OccupantID)
		if err != nil {
			return r, nil, err
		}
		req.PermissionMode = lead.PermissionMode
	}
	plan, err := n.plan(l, workerLaunch(req, c.Seat.Name, env))
	if err != nil {
		return r, nil, err
	}
	if err := n.place(ctx, &l, req.Host, c.Peer.Environment()); err != nil {
		return r, nil, err
	}
	l.Profile, req.Host = plan.Profile, l.Host
	return fleet.Recruit{Request: req, Workspace: home.Workspace(req.WorkingDirectory), Launch: l}, env, nil
}

func newLaunch(harnessName string) ledger.Launch {
	_, wakeable := harnesses.Agent(harnessName)
	return ledger.Launch{ID: ids.New("launch"), OccupantID: ids.New("occupant"), Harness: harnessName, Wakeable: wakeable, Secret: rand.Text()}
}

// inheritance is the environment that the caller passes on: an agent's as it was launched, anyone else's as it is.
func (n *Node) inheritance(c fleet.Call) (environ.Env, error) {
	if c.Launch.ID != "" {
		return n.savedEnv(c.Launch.OccupantID)
	}
	env := c.Peer.Environment().Anonymous().Without(environ.Terminal...)
	if _, err := env.LookPath("usher", "/"); err != nil {
		env = env.With("PATH", strings.TrimPrefix(env.Get("PATH")+":"+filepath.Dir(n.Usher), ":"))
	}
	return env, nil
}

// place chooses a launch's host. With none named, a program that needs no terminal does without tmux if it must.
func (n *Node) place(ctx context.Context, l *ledger.Launch, named string, caller environ.Env) error {
	l.Host = cmp.Or(named, hosts.Tmux)
	if _, err := caller.LookPath("tmux", "/"); err != nil && named == "" && !l.Wakeable {
		l.Host = hosts.Process
	}
	h, err := hosts.Named(l.Host)
	if err != nil {
		return err
	}
	if l.Wakeable && !h.Terminal() {
		return schemas.Unsupported.Errorf("%s needs a terminal, and the host %s has none", l.Harness, l.Host).WithHint("Use the host tmux.")
	}
	l.Place.V, err = h.Locate(ctx, n.Home, caller)
	return err
}

// directory resolves dir as the caller means it, and checks that it is one.
func directory(dir, callerDir string, env environ.Env) (string, error) {
	if dir == "~" || strings.HasPrefix(dir, "~/") { // a model's arguments pass through no shell
		dir = env.Get("HOME") + dir[1:]
	}
	if !filepath.IsAbs(dir) {
		if callerDir == "" {
			return "", schemas.UnknownDirectory.Errorf("your working directory no longer exists").WithHint("Give an absolute path.")
		}
		dir = filepath.Join(callerDir, dir)
	}
	if _, err := os.Stat(dir + "/."); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return "", schemas.UnknownDirectory.Errorf("cannot work in %.300q: %v", dir, err).
			WithHint("Make the directory, or choose another. A relative path starts from your own directory.")
	}
	return filepath.Clean(dir), nil
}
