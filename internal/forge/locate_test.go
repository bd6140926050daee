package forge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

func TestLocate(t *testing.T) {
	const public, own = "https://github.com", "https://git.example.com"
	for _, c := range []struct {
		remote  string
		kind    Kind
		url     string
		want    Kind
		wantURL string
	}{
		{"https://github.com/o/r", "", "", GitHub, public},
		{" https://me:hunter2@GitHub.com/o/r.git/\n", "", "", GitHub, public},
		{"http://www.github.com/o/r", "", "", GitHub, public},
		{"git://github.com/o/r.git", "", "", GitHub, public},
		{"git@github.com:o/r.git", "", "", GitHub, public},
		{"github.com:/o/r", "", "", GitHub, public},
		{"ssh://git@ssh.github.com:443/o/r.git", "", "", GitHub, public},
		{"acme@acme.ghe.com:o/r.git", "", "", GitHub, "https://acme.ghe.com"},
		{"github-work:o/r", "GitHub", "", GitHub, public},
		{"git@github.com-work:o/r", GitHub, "", GitHub, public},
		{"work:o/r", "", "github.com", GitHub, public},
		{"git@git.example.com:o/r", GitHub, "", GitHub, own},
		{"work:o/r", GitHub, own + "/api/v3/", GitHub, own},
		{"ssh://git@git.example.com:2222/o/r.git", "forgejo", "", Gitea, own},
		{"git@[::1]:o/r.git", Gitea, "", Gitea, "https://[::1]"},
		{"http://me:hunter2@localhost:3000/o/r.git", Gitea, "", Gitea, "http://localhost:3000"},
		{own + "/gitea/o/r.git", Gitea, "", Gitea, own + "/gitea"},
		{"git@git.example.com:o/r.git", Gitea, own + "/gitea/", Gitea, own + "/gitea"},
		{"/srv/a:b/o/r.git", Gitea, own, Gitea, own},
		{"file:///srv/o/r/.git", Gitea, own, Gitea, own},
	} {
		repo, err := Locate(c.remote, c.kind, c.url)
		require.NoError(t, err, c.remote)
		assert.Equal(t, Repo{Kind: c.want, URL: c.wantURL, Owner: "o", Name: "r"}, repo, c.remote)
	}
}

func TestLocateRefuses(t *testing.T) {
	for _, c := range []struct {
		remote    string
		kind      Kind
		url, hint string
	}{
		{"https://me:hunter2@git.example.com/o/r", "", "", `url = "https://git.example.com"`},
		{"https://github.com.example.com/o/r", "", "", "set kind"},
		{"https://github.com:hunter2@example.com/o/r", "", "", "set kind"},
		{"git@notghe.com:o/r", "", "", "set kind"},
		{"git@github.com:o/r", "", "https://git.example.com", "set kind"},
		{"github-work:o/r", "", "", `kind = "github"`},
		{"work:o/r", Gitea, "", "url"},
		{"/srv/o/r.git", GitHub, "", "url"},
		{"https://me:hunter2@github.com/r", "", "", "set-url"},
		{"https://github.com/o/..", "", "", "set-url"},
		{"https://me:hunter2%@github.com/o/r", "", "", "set-url"},
		{"https://hunter2/x@github.com/o/r", GitHub, "", "set-url"},
		{"git@github.com:o/r", "gitlab", "", "gitea"},
		{"work:o/r", Gitea, "https://me:hunter2@git.example.com", "no password"},
		{"work:o/r", Gitea, "ssh://git.example.com", "front page"},
	} {
		_, err := Locate(c.remote, c.kind, c.url)
		require.Equal(t, schemas.InvalidConfig, schemas.CodeOf(err), c.remote)
		refusal := schemas.AsError(err)
		assert.Contains(t, refusal.Hint, c.hint, c.remote)
		assert.NotContains(t, refusal.Message+refusal.Hint, "hunter2")
	}
}
