// Package conformance holds each forge to the promises of the interface.
package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/connect"
	. "github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/gitea"
	"github.com/usher-fleet/usher/internal/testkit/github"
)

func TestMain(m *testing.M) {
	defer gitea.Stop()
	m.Run()
}

// world is a repository, and Usher's client for it with the owner's token.
type world struct {
	*testing.T
	host  Hosted
	usher forge.Forge
}

func newWorld(t *testing.T, host Hosted) world {
	return world{t, host, connectAs(t, host, Owner)}
}

func onEach(t *testing.T, test func(w world)) {
	t.Parallel()
	t.Run("gitea", func(t *testing.T) { test(newWorld(t, gitea.New(t))) })
	t.Run("github", func(t *testing.T) { test(newWorld(t, github.New(t))) })
}

func connectAs(t *testing.T, host Hosted, who Person) forge.Forge {
	f, err := new(connect.Pool).Connect(t.Context(), host.Repo(), Env(host, who))
	require.NoError(t, err)
	return f
}

// must takes a call, and gives a function that fails the test if that did.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

const lines = "one\ntwo\nthree\nfour\n"

// open pushes a branch that adds a file of its own name, and has Usher open its pull request.
func (w world) open(branch string) forge.Pull {
	Push(w, w.host, Owner, branch, branch+".txt", lines)
	return must(w.usher.OpenPull(w.Context(), forge.NewPull{Branch: branch, Base: "main", Title: "Add " + branch}))(w)
}

func (w world) pageSize() int {
	if w.host.Repo().Kind == forge.Gitea {
		return gitea.PageSize
	}
	return 100
}

// merge tries for as long as the forge is not ready to say.
func (w world) merge(p forge.Pull, head, method string) (err error) {
	w.eventually("an answer to the merge", func() bool {
		err = w.usher.Merge(w.Context(), p.Number, head, method)
		return forge.CauseOf(err) != forge.Unavailable
	})
	return err
}

func (w world) eventually(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		require.True(w, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

func (w world) fails(cause forge.Cause, err error) {
	w.Helper()
	require.IsType(w, &forge.Error{}, err)
	require.Equal(w, cause, forge.CauseOf(err), "%v", err)
	require.NotContains(w, err.Error(), "\n")
	for _, who := range People {
		require.NotContains(w, err.Error(), w.host.Token(who))
	}
}

func errOf[T any](_ T, err error) error { return err }

// sleepPast waits until the forges' clocks, which count whole seconds, are past a time.
func sleepPast(at time.Time) { time.Sleep(time.Until(at.Truncate(time.Second).Add(time.Second))) }

func each[T, U any](items []T, part func(T) U) (parts []U) {
	for _, item := range items {
		parts = append(parts, part(item))
	}
	return parts
}
