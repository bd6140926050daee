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
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/worktree"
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
	env, err := n.inheritance(c)
	if err != nil {
		return err
	}
	find := n.recruit
	if req.Fork != "" {
		find = n.recruitFork
	}
	recruit, err := find(ctx, c, req, env)
	if err != nil {
		return err
	}
	if *recruit.Recipe.Worktree {
		env = worktree.Unbound(env)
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
func (n *Node) recruit(ctx context.Context, c fleet.Call, req schemas.HireRequest, env environ.Env) (r fleet.Recruit, err error) {
	lead, err := n.Fleet.Authority(ctx, c.Caller)
	if err != nil {
		return r, err
	}
	if req, err = fleet.CheckHire(req); err != nil {
		return r, err
	}
	var replaced fleet.Seated
	if req.Replace {
		var brief string
		if replaced, brief, err = n.Fleet.Replaced(ctx, c.Caller, req.Name); err != nil {
			return r, err
		}
		req.Brief, req.Role = cmp.Or(req.Brief, brief), cmp.Or(req.Role, replaced.Seat.Role)
		req.WorkingDirectory = cmp.Or(req.WorkingDirectory, replaced.Recipe.WorkingDirectory)
		if req.ResultSchema == nil { // it takes on the handoff that this is for
			req.ResultSchema = replaced.Recipe.ResultSchema
		}
		if replaced.Worktree.InUse() {
			req.Worktree = cmp.Or(req.Worktree, new(true))
		}
	}
	if r.Recipe, err = newRecipe(n.Fleet.Settings(), req, c.Launch.ID != ""); err != nil {
		return r, err
	}
	if r.Recipe.WorkingDirectory, err = directory(req.WorkingDirectory, c.Peer.Dir, env); err != nil {
		return r, err
	}
	r.Workspace, r.Launch, r.Recipe.MayHire = home.Workspace(r.Recipe.WorkingDirectory), newLaunch(r.Recipe.Harness), lead.WorkersHire
	if r.Launch.Wakeable {
		r.Recipe.PermissionMode = cmp.Or(r.Recipe.PermissionMode, string(lead.Mode))
		if err := chooseDriving(&r.Recipe.HireRequest, c); err != nil {
			return r, err
		}
	}
	for i, dir := range r.Recipe.ExtraDirectories {
		if r.Recipe.ExtraDirectories[i], err = directory(dir, c.Peer.Dir, env); err != nil {
			return r, err
		}
	}
	r.Launch.Host = r.Recipe.Host

	plan, err := n.plan(r.Launch, launchOf(r.Recipe, c.Seat.Name, env))
	if err != nil {
		return r, err
	}
	if plan.Untrusted && c.Launch.ID != "" { // in a pane, the owner would be asked
		return r, schemas.TrustRequired.Errorf("the owner has not trusted %s, and a worker with no terminal cannot ask", r.Recipe.WorkingDirectory).
			WithHint("Hire it in a pane, or ask the owner to run %s there once.", r.Recipe.Harness)
	}
	r.Launch.Profile, r.Recipe.Mode = plan.Profile, plan.PermissionMode
	if err := n.place(ctx, &r.Launch, r.Recipe.HireRequest, c.Peer.Environment()); err != nil {
		return r, err
	}
	r.Moves = req.Replace && (r.Recipe.WorkingDirectory != replaced.Recipe.WorkingDirectory || !*r.Recipe.Worktree)
	switch kept := replaced.Worktree; {
	case !*r.Recipe.Worktree:
	case kept.SeatID == "" || kept.RemovedAt != 0:
		r.Worktree, err = n.chooseWorktree(ctx, c.Caller, r.Recipe.HireRequest, env)
	case r.Moves || kept.Detached:
		err = schemas.InvalidArgument.Errorf("%s has a worktree already, at %s, and cannot have another", req.Name, kept.Tree.V.Path).
			WithHint("Hire a new seat. To work in a plain directory, give --worktree=false.")
	case kept.Made:
		err = kept.Tree.V.Check()
	}
	return r, err
}

func newLaunch(harnessName string) ledger.Launch {
	_, wakeable := harnesses.Agent(harnessName)
	return ledger.Launch{ID: ids.New("launch"), OccupantID: ids.New("occupant"), Harness: harnessName, Wakeable: wakeable, Secret: rand.Text()}
}

// inheritance is the environment that the caller passes on: an agent's as it was launched, anyone else's as it is.
// A caller on another node stands in this node's.
func (n *Node) inheritance(c fleet.Call) (environ.Env, error) {
	if c.Launch.ID != "" && c.Peer.Behalf == nil {
		return n.savedEnv(c.Launch.OccupantID)
	}
	env := c.Peer.Environment().Anonymous().Without(environ.Terminal...)
	if _, err := env.LookPath("usher", "/"); err != nil {
		env = env.With("PATH", strings.TrimPrefix(env.Get("PATH")+":"+filepath.Dir(n.Usher), ":"))
	}
	return env, nil
}

// directory resolves dir as the caller means it, and checks that it is one.
func directory(dir, callerDir string, env environ.Env) (string, error) {
	if dir = env.Expand(dir); !filepath.IsAbs(dir) { // a model's arguments pass through no shell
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
