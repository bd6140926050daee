package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/forge"
)

// Forge says where a repository is hosted, and how Usher listens there.
type Forge struct {
	// Kind is github, gitea or forgejo. A repository on github.com needs none.
	Kind forge.Kind `toml:"kind"`
	// URL is the forge's front page. By default it follows from the remote's.
	URL string `toml:"url"`
	// Poll is how often the forge is asked for news, while Usher has work open there.
	Poll Duration `toml:"poll"`
	// Bots are the accounts whose comments reach a worker although they have no write access.
	Bots []string `toml:"bots"`
}

// minPoll keeps a slip such as "1ms" from flooding a forge.
const minPoll = time.Second

func defaultForge() Forge { return Forge{Poll: Duration{time.Minute}} }

// ListsBot compares whole names, since anyone may take a bot's name without its "[bot]".
func (f Forge) ListsBot(login string) bool {
	return slices.ContainsFunc(f.Bots, func(bot string) bool {
		return strings.EqualFold(strings.TrimPrefix(strings.TrimSpace(bot), "@"), login)
	})
}

func (f *Forge) check() error {
	switch kind := strings.ToLower(strings.TrimSpace(string(f.Kind))); forge.Kind(kind) {
	case "", forge.GitHub, forge.Gitea:
		f.Kind = forge.Kind(kind)
	case "forgejo":
		f.Kind = forge.Gitea
	default:
		return fmt.Errorf("forge.kind is %.40q, and not github, gitea or forgejo", f.Kind)
	}
	f.URL = strings.TrimRight(strings.TrimSpace(f.URL), "/")
	switch u, err := url.Parse(f.URL); {
	case f.Poll.Duration < minPoll:
		return errors.New("forge.poll is under a second")
	case f.URL == "":
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "":
		return errors.New(`forge.url is not an https or http address; give the forge's front page, ` +
			`as in url = "https://git.example.net"`)
	case u.User != nil || strings.ContainsAny(f.URL, "?#"):
		return errors.New("forge.url takes no password, ? or #; the token comes from your environment")
	}
	return nil
}
