package ledger

import (
	"time"

	"github.com/usher-fleet/usher/internal/system/proc"
)

// JobKind says what a job is for. It begins the names of the job's events.
type JobKind string

// The kinds of job.
const (
	SetupJob      JobKind = "setup"       // the set-up command, in a worker's new worktree
	CheckSetupJob JobKind = "check_setup" // the same, in a check's checkout
	MergeSetupJob JobKind = "merge_setup" // the same, where merges are made, for a hook that needs it
	CheckJob      JobKind = "check"
	TeardownJob   JobKind = "teardown" // in any of those checkouts, before it goes
)

// JobState is how far a job has come, or how it ended.
type JobState string

// The states of a job. Only JobPassed and JobFailed are the command's own verdict.
const (
	JobPending    JobState = "pending" // no launcher has claimed it
	JobRunning    JobState = "running"
	JobPassed     JobState = "passed"
	JobFailed     JobState = "failed"
	JobNotStarted JobState = "not_started" // its launcher could not start the command
	JobTimedOut   JobState = "timed_out"
	JobStopped    JobState = "stopped" // it was no longer wanted, or its launcher was told to end
	JobLost       JobState = "lost"    // its launcher died, so how it ended is unknown
)

// Job is a command that a launcher runs once. The command, its environment and its output are only
// in the job's folder, on the node of the workflow that asked for it.
type Job struct {
	ID   string  `db:"id"`
	Kind JobKind `db:"kind"`
	// Ref is the work that it is part of, such as a hire.
	Ref       string        `db:"ref"`
	SeatID    string        `db:"seat_id"`
	TimeLimit time.Duration `db:"time_limit"`
	State     JobState      `db:"state"`
	// Launcher is the claim: the one process that may start the command.
	Launcher   proc.ID `db:"launcher"`
	Child      proc.ID `db:"child"`
	ExitStatus int     `db:"exit_status"`
	EndedAt    Time    `db:"ended_at"`
}

// Open reports whether the job exists and has not ended.
func (j Job) Open() bool { return j.ID != "" && j.EndedAt == 0 }

var jobs = newTable[Job]("jobs", 1)

// Job finds a job by its id.
func (tx *Tx) Job(id string) Job { return jobs.byID(tx, id) }

// PutJob stores a job.
func (tx *Tx) PutJob(j Job) { jobs.put(tx, j) }

// OpenJobs lists the jobs that have not ended.
func (tx *Tx) OpenJobs() []Job { return jobs.all(tx, `ended_at = 0 ORDER BY ref`) }

// OpenJob finds a job of some work that has not ended.
func (tx *Tx) OpenJob(ref string) Job { return jobs.one(tx, `ref = $1 AND ended_at = 0 LIMIT 1`, ref) }
