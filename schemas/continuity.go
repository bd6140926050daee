package schemas

// ResumeRequest brings offline seats back, each in its own conversation.
type ResumeRequest struct {
	Name string `json:"name,omitempty"`
	All  bool   `json:"all,omitempty" jsonschema:"resume all your offline workers"`
}

// Resumed is what became of one seat.
type Resumed struct {
	Seat      string    `json:"seat"`
	Workspace string    `json:"workspace,omitempty" jsonschema:"the seat's, if it is not the caller's"`
	SeatID    string    `json:"seatId"`
	State     SeatState `json:"state"`
	HireID    string    `json:"hireId,omitempty" jsonschema:"set if this call launched it"`
	Attach    string    `json:"attach,omitempty" jsonschema:"the command that shows its pane"`
	Error     *Error    `json:"error,omitempty"`
	Summary   string    `json:"summary"`
}

// ResumeResult lists the seats that a resume looked at.
type ResumeResult struct {
	Items []Resumed `json:"items"`
	Guidance
}

// AdoptRequest gives a worker a new lead.
type AdoptRequest struct {
	Seat string `json:"seat"`
	Lead string `json:"lead,omitempty" jsonschema:"default: you"`
}

// RebindRequest changes where an offline seat is resumed from.
type RebindRequest struct {
	Seat      string `json:"seat"`
	Directory string `json:"directory,omitempty"`
	Session   string `json:"session,omitempty" jsonschema:"the harness's id of a conversation"`
	Env       bool   `json:"env,omitempty" jsonschema:"give it the caller's environment"`
}

// PauseResult says whether wakes and launches are paused.
type PauseResult struct {
	Paused bool `json:"paused"`
	Guidance
}

// Adapter is what one harness or host can do on this machine.
type Adapter struct {
	Name         string   `json:"name"`
	Kind         string   `json:"kind" jsonschema:"harness or host"`
	Available    bool     `json:"available"`
	Version      string   `json:"version,omitempty"`
	Capabilities []string `json:"capabilities"`
	Note         string   `json:"note,omitempty"`
	// Abilities has every ability of an agent, whether or not that is installed. Capabilities names only
	// those that are present, and is empty unless it is.
	Abilities map[string]AbilityState `json:"abilities,omitempty"`
}

// AbilityState says whether an agent can do something.
type AbilityState string

// The states of an ability.
const (
	AbilityPresent  AbilityState = "present"
	AbilityAbsent   AbilityState = "absent"
	AbilityUntested AbilityState = "untested" // it should have it, but nobody has seen that
)
