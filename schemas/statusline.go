package schemas

// StatusLine is the fleet in a few words.
type StatusLine struct {
	Line string `json:"line" jsonschema:"empty while the daemon does not run"`
}

// StatusLineChange is what became of the status line in one settings file.
type StatusLineChange struct {
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
	Guidance
}
