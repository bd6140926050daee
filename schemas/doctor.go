package schemas

import (
	"fmt"
	"time"
)

// Doctor runs the checks that need the daemon. `usher doctor` adds those that do not.
var Doctor = Op[struct{}, Diagnosis]{Name: "doctor"}

// Check is a part of Usher that the doctor looks at.
type Check string

// The checks.
const (
	CheckPrograms  Check = "programs"
	CheckSettings  Check = "settings"
	CheckHarness   Check = "harness"
	CheckHooks     Check = "hooks"
	CheckSandbox   Check = "sandbox"
	CheckSetup     Check = "setup"
	CheckHost      Check = "host"
	CheckDaemon    Check = "daemon"
	CheckLedger    Check = "ledger"
	CheckCalls     Check = "calls"
	CheckOutbox    Check = "outbox"
	CheckWorkflows Check = "workflows"
	CheckSeat      Check = "seat"
	CheckNeeds     Check = "needs"
	CheckTrial     Check = "try"
	CheckNtfy      Check = "ntfy"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	LevelOK      Level = "ok"
	LevelWarning Level = "warning" // worth a look, though Usher works
	LevelProblem Level = "problem" // something does not work
)

// Diagnosis is all that the doctor found.
type Diagnosis struct {
	Healthy bool      `json:"healthy" jsonschema:"no finding is a problem"`
	Items   []Finding `json:"items"`
}

// Finding is the result of one check.
type Finding struct {
	Check   Check       `json:"check"`
	Subject string      `json:"subject,omitempty" jsonschema:"the seat, harness, host or workflow"`
	Level   Level       `json:"level"`
	Message string      `json:"message"`
	Fix     string      `json:"fix,omitempty" jsonschema:"the one thing to do, unless the level is ok"`
	Seat    *SeatHealth `json:"seat,omitempty"`

	LastScreen string `json:"lastScreen,omitempty" jsonschema:"the screen or log of an agent that failed its trial"`
}

// SeatHealth says whether a seat can reach Usher, and mail can reach the seat.
type SeatHealth struct {
	SeatID          string          `json:"seatId"`
	BridgeConnected bool            `json:"bridgeConnected"`
	Mail            MailRoute       `json:"mail"`
	Waiting         int             `json:"waiting"`
	LastRefused     *RefusedBinding `json:"lastRefused,omitempty"`
}

// RefusedBinding records that a process tried to act for a seat whose agent it did not belong to.
type RefusedBinding struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
}

// OK returns a finding that needs no fix.
func (c Check) OK(format string, args ...any) Finding { return c.finding(LevelOK, format, args) }

// Warning returns a finding that is worth a look.
func (c Check) Warning(format string, args ...any) Finding {
	return c.finding(LevelWarning, format, args)
}

// Problem returns a finding that something does not work.
func (c Check) Problem(format string, args ...any) Finding {
	return c.finding(LevelProblem, format, args)
}

// Failed returns the problem that an error describes, with the error's hint as the fix.
func (c Check) Failed(err error) Finding {
	failure := AsError(err)
	return c.Problem("%s", failure.Message).WithFix("%s", failure.Hint)
}

func (c Check) finding(level Level, format string, args []any) Finding {
	return Finding{Check: c, Level: level, Message: fmt.Sprintf(format, args...)}
}

// WithFix sets the remedy.
func (f Finding) WithFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// About sets the subject.
func (f Finding) About(subject string) Finding {
	f.Subject = subject
	return f
}

// Diagnose sums up findings.
func Diagnose(findings []Finding) Diagnosis {
	d := Diagnosis{Healthy: true, Items: findings}
	for _, f := range findings {
		d.Healthy = d.Healthy && f.Level != LevelProblem
	}
	return d
}
