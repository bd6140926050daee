package forge

import (
	"net/url"

	"github.com/usher-fleet/usher/internal/text"
)

// Kind is the software that a forge runs.
type Kind string

// The kinds of forge. Forgejo is of the kind Gitea, whose API it has.
const (
	GitHub Kind = "github"
	Gitea  Kind = "gitea"
)

// Repo is where a repository is hosted.
type Repo struct {
	Kind Kind `json:"kind"`
	// URL is the forge's front page, with no slash at its end, such as https://github.com.
	URL   string `json:"url"`
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

// Page is the address of the repository's own page.
func (r Repo) Page() string { return r.URL + "/" + r.Owner + "/" + r.Name }

// Host is the forge's host, with its port if the URL has one.
func (r Repo) Host() string {
	front, err := url.Parse(r.URL)
	if err != nil {
		return ""
	}
	return front.Host
}

// EnterpriseServer reports whether the forge is a GitHub that someone other than GitHub runs.
func (r Repo) EnterpriseServer() bool { return r.Kind == GitHub && !runByGitHub(r.Host()) }

// HowToLogIn is the shell command that gives Usher a token for the forge.
func (r Repo) HowToLogIn() string {
	if r.Kind == GitHub {
		return text.ShellWords("gh", "auth", "login", "--hostname", r.Host())
	}
	return "export GITEA_TOKEN=…"
}
