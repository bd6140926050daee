package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/system/build"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/internal/testkit/release"
	"github.com/usher-fleet/usher/internal/testkit/temporal"
	"github.com/usher-fleet/usher/schemas"
)

// upgrade is a fleet that a release's own programs build up, and that today's then take over.
type upgrade struct {
	*world
	from release.Release
	// database is PostgreSQL's URL, and empty for SQLite.
	database string
	// other is the second node, in a cluster.
	other *world

	left      leftByRelease
	stoppedAt time.Time
	// dashboard is the URL of today's dashboard.
	dashboard string
}

func TestUpgrade(t *testing.T) {
	for _, from := range release.All {
		from.Programs(t) // A first build is not parallel with other tests, which it would starve.
	}
	t.Parallel()
	for _, from := range release.All {
		t.Run(from.Version+"/sqlite", func(t *testing.T) {
			t.Parallel()
			u := &upgrade{world: machineWith(t, from).withClaude(), from: from}
			u.run()
		})
		t.Run(from.Version+"/postgres", func(t *testing.T) {
			long(t)
			t.Parallel()
			u := &upgrade{database: postgres.Database(t), world: machineWith(t, from).withClaude(), from: from}
			u.addSettings(fmt.Sprintf("[database]\nurl = %q\n", u.database))
			u.run()
		})
		t.Run(from.Version+"/cluster", func(t *testing.T) {
			long(t)
			t.Parallel()
			u := &upgrade{database: postgres.Database(t), from: from}
			server := temporal.ForTest(t)
			u.world, u.other = machineWith(t, from).withClaude(), machineWith(t, from)
			require.NoError(t, u.Join("a", u.database, server.Address, "silent_after = '1h'"))
			require.NoError(t, u.other.Join("b", u.database, server.Address, "silent_after = '1h'"))
			u.run()
		})
	}
}

func TestUpgradeReplacesTheRunningDaemonOfARelease(t *testing.T) {
	t.Parallel()
	for _, from := range release.All {
		t.Run(from.Version, func(t *testing.T) {
			w := machineWith(t, from)
			w.script("w", countsItsStarts)
			w.await("starts")
			old := w.daemon()

			w.install(bin)
			w.usher("dismiss", "w")
			require.False(t, old.Alive())
			require.Equal(t, build.Version(), w.Home().LastDaemon().Version)
			require.Equal(t, "w\n", w.read("starts"))
		})
	}
}

func (u *upgrade) run() {
	u.leaveFinishedWork()
	u.leaveOpenWork()
	u.stopTheRelease()

	rows := u.readLedger()
	u.requireEveryTableFilled(rows)
	u.takeOver(rows)
	u.requireSameAnswers(u.world)
	u.requireCredentialsHold()
	u.requireBackupRestores()
	u.requireOpenRunsAnswer()

	u.requireWorkerGoesOn()
	u.awaitDeadlines()
	u.finishOpenWork()
	u.requireOpenRunsFinished(rows)
	u.requireClosedRunsKept()
	u.requireEachDeadlineFiredOnce()
	u.requireNoSecondStart()
	u.requireNoRowLost(rows)
}

// machineWith has a release installed in place of today's programs.
func machineWith(t *testing.T, r release.Release) *world {
	t.Helper()
	programs := r.Programs(t)
	w := newMachine(t)
	w.Env = w.Env.With("PATH", strings.Replace(w.Env.Get("PATH"), bin, w.Path("installed"), 1))
	w.install(programs)
	return w
}

// install replaces the programs as `make install` does. Launchers and bridges that are running stay the old ones.
func (w *world) install(programs string) {
	w.t.Helper()
	script, err := filepath.Abs("../tools/install.sh")
	require.NoError(w.t, err)
	_, err = w.Run("env", "BINDIR="+w.Path("installed"), "sh", script, programs)
	require.NoError(w.t, err)
}

// addSettings adds to those of every node.
func (u *upgrade) addSettings(more string) {
	for _, w := range []*world{u.world, u.other} {
		if w != nil {
			w.write(w.Home().Config, w.read(w.Home().Config)+more)
		}
	}
}

// stopTheRelease stops the daemon by hand, so that the ledger holds still while it is read.
func (u *upgrade) stopTheRelease() {
	u.usher("daemon", "stop")
	u.stoppedAt = time.Now()
}

func (u *upgrade) takeOver(released ledgerRows) {
	u.install(bin)
	u.usher("backup") // which migrates the ledger, and runs no workflow
	require.False(u.t, u.daemon().Alive())
	u.requireSameRows(released)

	u.write("announce", "")
	u.usher("daemon", "start")
	u.dashboard = get[schemas.UILink](u.world, "ui").URL
	if u.other != nil {
		u.other.install(bin)
		u.other.usher("daemon", "start")
		u.other.await("starts") // so it has served the request that the release forwarded
		u.usher("retry", forwardedHire)
	}
}

// requireSameAnswers repeats what the release was asked. An answer may have gained fields and rows.
func (u *upgrade) requireSameAnswers(w *world) {
	for command, released := range u.left.answers {
		today := w.fields(command)
		for path, value := range released {
			require.Equal(u.t, value, today[path], "%s in the answer to `usher %s`", path, command)
		}
	}
}

// mayChange matches the fields of an answer that are wording, or that depend on when it was given.
var mayChange = regexp.MustCompile(`\.(summary|next|url|cursor|nextCursor)$`)

// fields runs a command, and gives each value in its JSON by its path.
func (w *world) fields(command string) map[string]any {
	w.t.Helper()
	found := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				walk(path+"."+key, item)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			if !mayChange.MatchString(path) {
				found[path] = value
			}
		}
	}
	walk("", get[any](w, strings.Fields(command)...))
	require.NotEmpty(w.t, found, "usher %s", command)
	return found
}

var metricType = regexp.MustCompile(`(?m)^# TYPE usher_.*`)

func (w *world) metricTypes() []string { return metricType.FindAllString(w.usher("metrics"), -1) }

// requireCredentialsHold uses the grant, the webhook's secret and the call id that the release gave out.
func (u *upgrade) requireCredentialsHold() {
	granted, err := u.Serve(u.t.Context(), "--grant", u.left.grantFile)
	require.NoError(u.t, err)
	defer func() { _ = granted.Close() }()
	var seats schemas.Page[schemas.Seat]
	require.NoError(u.t, granted.Call(u.t.Context(), "list_seats", "", json.RawMessage("{}"), &seats))
	require.NotEmpty(u.t, seats.Items)

	status, reply := u.postSigned(u.left.webhookSecret, "AFTER")
	require.Equal(u.t, http.StatusAccepted, status, reply)
	require.Subset(u.t, u.metricTypes(), u.left.metrics)

	require.Equal(u.t, u.left.late.MessageID, u.sendLate().MessageID)
}

// requireBackupRestores restores the release's backup in another state folder.
func (u *upgrade) requireBackupRestores() {
	elsewhere := *u.Sandbox
	elsewhere.Env = u.Env.With("USHER_HOME", u.Path("restored"))
	w := &world{Sandbox: &elsewhere, t: u.t}
	w.write(w.Home().Config, anyWebhookPort)

	require.Equal(u.t, u.left.backup.Contents, get[schemas.RestoreResult](w, "restore", u.left.backup.File).Contents)
	delete(u.left.answers, "grant list") // a restore ends every grant
	u.requireSameAnswers(w)
	w.usher("daemon", "stop")
}

func (u *upgrade) awaitDeadlines() {
	for _, d := range u.left.deadlines {
		u.until(d.event+" of "+d.id, func() bool { return len(u.events(d.id, d.event)) > 0 })
	}
	u.shownOnce("driven", "Nobody answered in time")
	require.False(u.t, u.exists("expired"))
}

// requireWorkerGoesOn works through the launcher, the bridge and the waiting hook that the release started.
func (u *upgrade) requireWorkerGoesOn() {
	u.usher("answer", u.left.question, "--allow")
	u.shownOnce("w", "SENT-BY-THE-RELEASE")
	require.True(u.t, u.exists("after"))
	u.model.Queue("w", report(schemas.ReportDone, "DONE-AFTER"))
	u.send("w", "SENT-BY-TODAY")
	require.Contains(u.t, get[schemas.Handoff](u.world, "wait", u.left.work, "--timeout=1m").Result, "DONE-AFTER")
	u.shownOnce("w", "THE-BRIEF", "SENT-BY-THE-RELEASE", "SENT-BY-TODAY")
	require.Regexp(u.t, `(?s)Half done.*DONE-AFTER`, u.usher("log", "w"))
}

func (u *upgrade) finishOpenWork() {
	u.until("the handoff that waited for the worker's", func() bool {
		return get[schemas.Handoff](u.world, "handoff", "show", "writer").State == schemas.HandoffAssigned
	})
	u.usher("--as=absent", "accept", u.left.invitation)
	for _, seat := range []string{"late", "absent", "writer"} {
		u.usher("--as="+seat, "inbox")
	}
	for _, seat := range []string{"absent", "writer"} {
		u.usher("--as="+seat, "report", "--status=done", "Done.")
	}
	u.until("the owner's last page of mail", func() bool {
		return len(get[schemas.InboxResult](u.world, "inbox").Items) == 0
	})
	u.usher("dismiss", "--all")
}

func (u *upgrade) requireNoSecondStart() {
	for _, seat := range []string{"w", "driven"} {
		require.Len(u.t, u.events(seat, "harness_started"), 1, seat)
	}
	require.Equal(u.t, "builder\n", u.read("starts"))
	if u.other != nil {
		require.Equal(u.t, "far\n", u.other.read("starts"))
	}
}

// requireEachDeadlineFiredOnce comes when every workflow has ended, so none can fire again later.
func (u *upgrade) requireEachDeadlineFiredOnce() {
	for _, d := range u.left.deadlines {
		fired := u.events(d.id, d.event)
		require.Len(u.t, fired, 1, "%s of %s", d.event, d.id)
		require.True(u.t, fired[0].At.After(u.stoppedAt), "%s of %s came before the upgrade", d.event, d.id)
	}
	require.Len(u.t, get[schemas.Page[schemas.Message]](u.world, "search", "THE-REMINDER").Items, 1)
}
