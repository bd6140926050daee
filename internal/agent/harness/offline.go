package harness

import "github.com/usher-fleet/usher/internal/system/environ"

// DummyKey stands in for an API key where the model is scripted.
const DummyKey = "dummy-key-0123456789"

// OfflineRun is a throw-away machine on which an agent is to run with no login, against a scripted
// model. The tests and `usher doctor --try` make one.
type OfflineRun struct {
	// Home is its HOME, which is empty.
	Home string
	// ConfigDir is the folder to use, for an agent whose config dir can be chosen.
	ConfigDir string
	// Trusted is the folder in which the agent will work, and which it must trust.
	Trusted string
	// ModelURL is the scripted model's address on loopback, without a path such as /v1.
	ModelURL string
}

// OfflineSettings make an agent use the scripted model, and turn off its updates and other traffic.
type OfflineSettings struct {
	Env environ.Env
	// Files maps absolute paths to their contents.
	Files map[string]string
}
