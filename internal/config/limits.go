package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/schemas"
)

// Limits keep a fleet within bounds.
type Limits struct {
	// WorkersPerLead and Workers cap the workers that run at once.
	WorkersPerLead int `toml:"workers_per_lead"`
	Workers        int `toml:"workers"`
	// Depth is how long a chain of hires may be. At 1, workers do not hire.
	Depth int `toml:"depth"`
	// Time and Tokens are each hire's allowance. Zero is no limit.
	Time   Duration `toml:"time"`
	Tokens int64    `toml:"tokens"`
	// WidestMode is a permission mode that a worker may have even if its lead's is narrower.
	WidestMode harness.Mode `toml:"widest_mode"`
	// Commands lets an agent hire a command, though that runs with no permission checks.
	Commands bool `toml:"commands"`
	// Wakes is how often in WakesPer other agents may start a seat's turn before it is slowed.
	Wakes    int      `toml:"wakes"`
	WakesPer Duration `toml:"wakes_per"`
	// Backoff is the first wait at a provider's limit that gives no reset time.
	Backoff Duration `toml:"backoff"`
}

// Profile is a named role. Whatever a launch says for itself wins.
type Profile struct {
	Harness        string   `toml:"harness"`
	Model          string   `toml:"model"`
	Effort         string   `toml:"effort"`
	PermissionMode string   `toml:"permission_mode"`
	Worktree       bool     `toml:"worktree"`
	Account        string   `toml:"account"`
	MCPServers     []string `toml:"mcp_servers"`
	Instructions   string   `toml:"instructions"`

	Host             string   `toml:"host"`
	MaxTurns         int      `toml:"max_turns"`
	ExtraDirectories []string `toml:"extra_directories"`
	Isolated         bool     `toml:"isolated"`
	Sandbox          bool     `toml:"sandbox"`
	ResultSchema     string   `toml:"result_schema"`
}

// Profile finds a profile, whatever the case of its name.
func (c Config) Profile(name string) (Profile, error) {
	for known, profile := range c.Profiles {
		if strings.EqualFold(known, strings.TrimSpace(name)) {
			return profile, nil
		}
	}
	return Profile{}, schemas.InvalidArgument.Errorf("there is no profile %.60q", name).
		WithHint("The settings have: %s.", cmp.Or(strings.Join(slices.Sorted(maps.Keys(c.Profiles)), ", "), "none; add one as [profiles.NAME] in config.toml"))
}

func (c *Config) check() (err error) {
	switch l := c.Limits; {
	case c.Mail.WakeThreshold < 0 || c.Mail.WakeThreshold > schemas.MaxPriority:
		return fmt.Errorf("mail.wake_threshold is not from 0 to %d", schemas.MaxPriority)
	case min(l.WorkersPerLead, l.Workers, l.Depth, l.Wakes) < 1 || l.Tokens < 0:
		return errors.New("under limits, workers_per_lead, workers, depth and wakes are at least 1, and tokens at least 0")
	}
	if c.Limits.WidestMode, err = harness.ParseMode(string(c.Limits.WidestMode)); err != nil {
		return fmt.Errorf("limits.widest_mode: %w", err)
	}
	if err := cmp.Or(c.Questions.check(), c.checkCluster()); err != nil {
		return err
	}
	seen := map[string]bool{}
	for name, profile := range c.Profiles {
		if _, err := harness.ParseMode(profile.PermissionMode); err != nil {
			return fmt.Errorf("profiles.%s: %w", name, err)
		}
		if seen[strings.ToLower(name)] {
			return fmt.Errorf("two profiles are named %s", strings.ToLower(name))
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}
