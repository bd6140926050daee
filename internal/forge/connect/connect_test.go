package connect

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/system/environ"
)

var (
	public     = forge.Repo{Kind: forge.GitHub, URL: "https://github.com"}
	enterprise = forge.Repo{Kind: forge.GitHub, URL: "https://git.example.com:8443"}
	onGitea    = forge.Repo{Kind: forge.Gitea, URL: "https://git.example.com"}
)

func TestTheTokenComesFromTheGivenVariables(t *testing.T) {
	t.Setenv("GH_TOKEN", "the daemon's own")
	all := environ.Env{"GH_TOKEN= gh\r\n", "GITHUB_TOKEN=github", "GH_ENTERPRISE_TOKEN=enterprise", "GITEA_TOKEN=gitea"}
	for _, c := range []struct {
		repo forge.Repo
		env  environ.Env
		want string
	}{
		{public, all, "gh"},
		{public, all.With("GH_TOKEN", " "), "github"},
		{forge.Repo{Kind: forge.GitHub, URL: "https://acme.ghe.com"}, all, "gh"},
		{enterprise, all, "enterprise"},
		{enterprise, all.Only("GH_TOKEN"), "gh"},
		{onGitea, all, "gitea"},
		{public, all.Only("GITEA_TOKEN", "GH_ENTERPRISE_TOKEN"), ""},
		{onGitea, all.Only("GH_TOKEN"), ""},
		{onGitea, environ.Env{"GITEA_TOKEN=hunter2\nmore"}, ""},
		{public, nil, ""},
	} {
		token, err := findToken(t.Context(), c.repo, c.env)
		assert.Equal(t, c.want, token)
		if c.want == "" {
			require.Equal(t, forge.BadToken, forge.CauseOf(err))
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestANewLoginIsUsedAtOnce(t *testing.T) {
	dir := t.TempDir()
	// It answers only for the right host, and only if the process's own variables are kept from it.
	const gh = `#!/bin/sh
[ "$*$LEAKED" = "auth token --hostname git.example.com:8443" ] && read -r token <"$HOME/token" && echo "$token"`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "gh"), []byte(gh), 0o700))
	t.Setenv("LEAKED", "yes")
	var pool Pool
	env := environ.Env{"PATH=" + dir, "HOME=" + dir}
	_, err := pool.Connect(t.Context(), enterprise, env)
	require.EqualError(t, err,
		"there is no token for git.example.com:8443: GH_ENTERPRISE_TOKEN is not set, and gh is not logged in")
	require.Equal(t, "gh auth login --hostname git.example.com:8443", enterprise.HowToLogIn())

	logIn := func(token string) forge.Forge {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte(token+"\n"), 0o600))
		f, err := pool.Connect(t.Context(), enterprise, env)
		require.NoError(t, err)
		return f
	}
	first := logIn("first")
	require.Same(t, first, logIn("first"))
	require.NotSame(t, first, logIn("second"))
	env = env.With("GH_TOKEN", "for-github.com")
	require.Same(t, first, logIn("first"), "an Enterprise Server is not sent that while gh has a login for it")
}

func TestThePoolKeepsOnlyWhatWasUsedLately(t *testing.T) {
	var pool Pool
	connect := func(token int) forge.Forge {
		f, err := pool.Connect(t.Context(), onGitea, environ.Env{fmt.Sprint("GITEA_TOKEN=", token)})
		require.NoError(t, err)
		return f
	}
	busy := connect(-1)
	for token := range 2 * maxClients {
		connect(token)
		require.Same(t, busy, connect(-1))
	}
	require.Len(t, pool.clients, maxClients)
}
