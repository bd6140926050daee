package forge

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
