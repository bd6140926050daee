package ledger

import (
	"cmp"
	"time"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/host"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/schemas"
)

// ExitUnknown is the status of a launch whose launcher did not live to record one.
const ExitUnknown = -1

// Failure is set when a turn ends in an error, and cleared by the next turn that makes progress.
type Failure string

// Whether the lead knows of a failure.
const (
	FailureUntold Failure = "untold"
	FailureTold   Failure = "told"
)

// Launch is one run of an occupant's harness.
type Launch struct {
	ID         string `db:"id"`
	SeatID     string `db:"seat_id"`
	OccupantID string `db:"occupant_id"`
	// HireID is empty for a lead that runs in a terminal of the owner's.
	HireID  string `db:"hire_id"`
	Node    string `db:"node"`
	Harness string `db:"harness"`
	// Wakeable says that the harness can be woken, and keeps a record of what it was shown.
	Wakeable bool `db:"wakeable"`
	// Route is how mail reaches a wakeable launch.
	Route  JSON[harness.Route] `db:"route"`
	Host   string              `db:"host"`
	Place  JSON[host.Place]    `db:"place"`
	Secret string              `db:"secret"`

	// Launcher is the claim: the one process that may start the harness.
	Launcher proc.ID `db:"launcher"`
	// Child is what the launcher started, which may be a wrapper.
	Child proc.ID `db:"child"`
	// Bound is the harness itself: the parent of its hooks.
	Bound proc.ID `db:"bound"`

	ConfigDir string `db:"profile"`
	Record    string `db:"record"`
	Address   string `db:"address"`

	State  schemas.SeatState `db:"state"`
	Detail string            `db:"detail"`
	Since  Time              `db:"since"`
	// Background says that work went on after the last turn ended.
	Background bool    `db:"background"`
	Failure    Failure `db:"failure"`
	// MidTurn says that it ended with a turn unfinished.
	MidTurn bool `db:"mid_turn"`
	// Limits counts the turns in a row that a provider's limit ended. The last lasts until LimitedUntil.
	Limits       int  `db:"limits"`
	LimitedUntil Time `db:"limited_to"`

	// WakeUps counts the wake-ups for the same mail. The last was at WakeUpAt, for mail up to WakeUpSeq.
	WakeUps   int   `db:"rings"`
	WakeUpAt  Time  `db:"rung_at"`
	WakeUpSeq int64 `db:"rung_seq"`

	// Parked says that it was stopped, or is being stopped, to make room. Urgent mail resumes its seat.
	Parked bool `db:"parked"`
	// MoveID is set once its seat is to move, unless that has come to nothing.
	MoveID string `db:"move_id"`
	// KeptFor says why it could not be parked, or stopped for its move, when that was last tried, at KeptAt.
	KeptFor string `db:"kept_for"`
	KeptAt  Time   `db:"kept_at"`
	// HooksRefusedAt is when its hooks began to be refused. The next one that is accepted clears it.
	HooksRefusedAt Time `db:"hooks_refused_at"`
	// AddedAt is zero for one that an earlier release stored.
	AddedAt Time `db:"added_at"`
	// FailingCall names the one tool call that its agent has made since FailingSince, in vain.
	FailingCall  string `db:"failing_call"`
	FailingSince Time   `db:"failing_since"`

	ExitStatus int    `db:"exit_status"`
	LastScreen string `db:"last_screen"`
	// EndedAt is set on proof of exit, or when an unclaimed launch is called off.
	EndedAt Time `db:"ended_at"`
}

// Live reports whether the launch exists and has not ended.
func (l Launch) Live() bool { return l.ID != "" && l.EndedAt == 0 }

// AtRest reports whether no turn runs, so that only a wake-up or a person will start one.
func (l Launch) AtRest() bool { return l.State == schemas.SeatIdle || l.State == schemas.SeatLimited }

// Harnessed returns the harness's own process, or the launcher's child until a hook has reported.
func (l Launch) Harnessed() proc.ID { return cmp.Or(l.Bound, l.Child) }

// HireKind is empty for a hire that made its seat. The other kinds leave the seat as it was if they fail.
type HireKind string

// The other kinds of hire.
const (
	Resumption  HireKind = "resume"
	Replacement HireKind = "replace"
)

// Hire is a request to launch something in a pane of Usher's, and how far it has come.
type Hire struct {
	ID       string                    `db:"id"`
	SeatID   string                    `db:"seat_id"`
	LaunchID string                    `db:"launch_id"`
	Request  JSON[schemas.HireRequest] `db:"request"`
	State    schemas.HireState         `db:"state"`
	Reason   schemas.Code              `db:"reason"`
	Detail   string                    `db:"detail"`
	// NoticeID is the message that tells the lead of the present Reason.
	NoticeID string   `db:"notice_id"`
	Kind     HireKind `db:"kind"`
	// Turn is its place in the queue for room, and zero while it waits for prerequisites.
	// Admitted says that it has room.
	Turn     int64 `db:"turn"`
	Admitted bool  `db:"admitted"`
	// The time limit and the token limit count from these.
	StartedAt    Time  `db:"started_at"`
	TokensBefore int64 `db:"tokens_from"`
	// Excused is time that it has had to wait at its provider's limit, which does not count.
	Excused time.Duration `db:"excused"`
	// Stopped says that all that it started is known to be gone.
	Stopped bool `db:"stopped"`
}

var (
	launches = newTable[Launch]("launches", 1)
	hires    = newTable[Hire]("hires", 1)
)

// Launch finds a launch by its id.
func (tx *Tx) Launch(id string) Launch { return launches.byID(tx, id) }

// AddLaunch stores a new launch.
func (tx *Tx) AddLaunch(l Launch) { launches.insert(tx, l) }

// SaveLaunch stores a changed launch.
func (tx *Tx) SaveLaunch(l Launch) { launches.save(tx, l) }

// LiveLaunches lists a node's launches that have not ended.
func (tx *Tx) LiveLaunches(node string) []Launch {
	return launches.all(tx, `node = $1 AND ended_at = 0`, node)
}

// AnyLive reports whether a node has a launch that has not ended.
func (tx *Tx) AnyLive(node string) bool {
	return scalar[int](tx, `SELECT 1 FROM launches WHERE node = $1 AND ended_at = 0 LIMIT 1`, node) == 1
}

// LaunchRunning finds the live launch of which a process is the launcher, the child or the harness.
func (tx *Tx) LaunchRunning(node string, process proc.ID) Launch {
	return launches.one(tx, `node = $1 AND ended_at = 0 AND $2 IN (launcher, child, bound)`, node, process)
}

// Hire finds a hire by its id.
func (tx *Tx) Hire(id string) Hire { return hires.byID(tx, id) }

// AddHire stores a new hire.
func (tx *Tx) AddHire(h Hire) { hires.insert(tx, h) }

// SaveHire stores a changed hire.
func (tx *Tx) SaveHire(h Hire) { hires.save(tx, h) }

// UnstoppedHires lists a seat's hires of which something may still run.
func (tx *Tx) UnstoppedHires(seatID string) []Hire {
	return hires.all(tx, `seat_id = $1 AND NOT stopped ORDER BY turn`, seatID)
}

// WaitingForRoom lists the hires that have a turn and no room, in order.
func (tx *Tx) WaitingForRoom() []Hire {
	return hires.all(tx, `state = 'queued' AND turn > 0 AND NOT admitted ORDER BY turn`)
}

// Place is a worker's share of the room under the caps: one that it holds, or one that it waits for.
type Place struct {
	SeatID string `db:"seat_id"`
	LeadID string `db:"lead_id"`
	// Leaving says that its holder is being parked.
	Leaving bool `db:"leaving"`
}

const heldPlaces = ` FROM launches l JOIN hires h ON h.id = l.hire_id JOIN seats s ON s.id = l.seat_id
	WHERE l.ended_at = 0 AND h.admitted AND s.launch_id = l.id AND s.ended_at = 0 AND s.kind = 'worker'`

// CountRunning counts the workers that have been given room: one lead's, or everyone's.
func (tx *Tx) CountRunning(leadID string) int {
	return scalar[int](tx, `SELECT COUNT(*)`+heldPlaces+` AND $1 IN ('', s.lead_id)`, leadID)
}

// HeldPlaces lists the workers that CountRunning counts, in the order in which they came.
func (tx *Tx) HeldPlaces() []Place {
	return rows[Place](tx, `SELECT l.seat_id, s.lead_id, l.parked AS leaving`+heldPlaces+` ORDER BY h.turn`)
}

// WantedPlaces is WaitingForRoom without the hires' briefs.
func (tx *Tx) WantedPlaces() []Place {
	return rows[Place](tx, `SELECT h.seat_id, s.lead_id FROM hires h JOIN seats s ON s.id = h.seat_id
		WHERE h.state = 'queued' AND h.turn > 0 AND NOT h.admitted ORDER BY h.turn`)
}

// AnyWaitingForRoom reports whether WaitingForRoom would list anything.
func (tx *Tx) AnyWaitingForRoom() bool {
	return scalar[int](tx, `SELECT 1 FROM hires WHERE state = 'queued' AND turn > 0 AND NOT admitted LIMIT 1`) == 1
}
