package protocol

import "github.com/usher-fleet/usher/internal/peer/streams"

// RunCommand runs usher for the speaker's owner. Its stream goes on, with the frames of package streams.
var RunCommand = verb[Command, struct{}]("command")

// Command is a command line of `usher --on`. No environment goes with it.
type Command struct {
	From Caller   `json:"from"`
	Args []string `json:"args"`
	// Dir is on the listener's machine. It is empty for its user's home.
	Dir      string            `json:"dir,omitempty"`
	Files    []File            `json:"files,omitempty"`
	Terminal *streams.Terminal `json:"terminal,omitempty"`
}

// File is one that a command takes along.
type File struct {
	// Path is where the speaker has it. It begins with / or ~/.
	Path    string `json:"path"`
	Content []byte `json:"content"`
	// Arg is the index of the argument that is to be the copy's path. It is zero for a file that a plan names.
	Arg int `json:"arg,omitempty"`
	// Keep says that it outlasts the command, as a schedule's plan must.
	Keep bool `json:"keep,omitempty"`
}
