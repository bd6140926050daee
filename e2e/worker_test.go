package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestSilentWorkerIsReportedOnceWithItsLastWords(t *testing.T) {
	w := newClaudeWorld(t)
	w.model.Queue("w", model.Say("I am STUCK-HERE."))
	p := w.worker("w", "Do it.")
	notice := w.mail(1)[0]
	require.Equal(t, schemas.KindNotice, notice.Kind)
	require.Contains(t, notice.Body, "went idle without answering")
	require.Contains(t, notice.Body, "STUCK-HERE")

	// A turn that the lead did not ask for brings no second notice: the next one is of the exit.
	w.model.Queue("w", model.Say("GOOD-BYE"))
	p.enter("A word from a passer-by.")
	p.await("GOOD-BYE")
	w.untilState("w", schemas.SeatIdle)
	time.Sleep(2 * time.Second)
	p.enter("/exit")
	exit := w.mail(1)[0].Body
	require.Contains(t, exit, "exited with status 0")
	require.Contains(t, exit, "GOOD-BYE")
}

func TestAPIErrorIsReported(t *testing.T) {
	w := newClaudeWorld(t)
	w.model.Script("w", func(model.Request) model.Reply { return model.Reply{Status: 400} })
	w.worker("w", "Do it.")
	notice := w.mail(1)[0].Body
	require.Contains(t, notice, "hit an API error")
	require.Contains(t, notice, "scripted failure")

	// Mail whose turn fails stays in the conversation, and is not offered again.
	w.send("w", "TRY-AGAIN")
	require.Contains(t, w.mail(1)[0].Body, "hit an API error")
	w.model.Script("w", nil)
	w.send("w", "ONCE-MORE")
	w.shownOnce("w", "TRY-AGAIN", "ONCE-MORE")
}

func TestWorkerWithWorkInTheBackgroundIsNotReportedIdle(t *testing.T) {
	w := newClaudeWorld(t)
	w.model.Queue("w",
		model.Use("Bash", map[string]any{"command": "while [ ! -e finished ]; do sleep 0.1; done", "run_in_background": true}),
		model.Say("Waiting for the build."),
		report(schemas.ReportDone, "BUILT"))
	w.worker("w", "Build it.", "--", "--allowedTools", "Bash")
	w.untilRequests("w", 2)
	w.untilState("w", schemas.SeatIdle)
	time.Sleep(3 * time.Second)

	w.write("finished", "")
	require.Equal(t, "BUILT", w.mail(1)[0].Body)
}

func TestNoticesDoNotKeepTwoAgentsAwake(t *testing.T) {
	w := newClaudeWorld(t)
	w.model.Queue("lead", use("hire_agent", schemas.HireRequest{Name: "w", Brief: "Do it."}))
	w.model.Script("lead", func(r model.Request) model.Reply {
		if strings.Contains(r.News(), "went idle") {
			return use("message_seat", schemas.MessageSeatRequest{Seat: "w", Message: "Carry on."})
		}
		return model.Say("ok")
	})
	w.lead("lead").enter("Go.")

	w.untilShown("w", "Carry on.")
	w.untilState("lead", schemas.SeatIdle)
	w.until("a second notice, which wakes nobody", func() bool { return w.seat("lead").Waiting == 1 })
	requests := len(w.model.Requests("lead"))
	time.Sleep(3 * time.Second)
	require.Len(t, w.model.Requests("lead"), requests)
	require.Equal(t, 1, strings.Count(w.seen("w"), "Carry on."))
}

func TestHireBlockedOnTrustGoesOnByItself(t *testing.T) {
	w := newClaudeWorld(t)
	untrusted := w.Path("elsewhere")
	require.NoError(t, os.Mkdir(untrusted, 0o700))

	hire := get[schemas.HireResult](w, "hire", "w", "--dir", untrusted, "--brief", "AFTER-TRUST", "--permission-mode=manual")
	require.Equal(t, schemas.HireBlocked, hire.State)
	require.Equal(t, schemas.TrustRequired, hire.Reason)
	require.Contains(t, hire.Next, "usher attach w")
	require.Equal(t, schemas.SeatBlocked, w.seat("w").State)
	require.Contains(t, w.usher("peek", "w"), "trust this folder")

	w.kill(w.daemon())
	p := w.paneOf("w")
	w.until("the choice to move", func() bool {
		if strings.Contains(p.screen(), "❯ No") {
			p.press("Down")
			time.Sleep(500 * time.Millisecond)
		}
		return strings.Contains(p.screen(), "❯ Yes")
	})
	p.press("Enter")
	w.untilReceipt(hire.HireID, "running")
	w.untilShown("w", "AFTER-TRUST")
}

func TestHireThatExitsEarlyShowsItsLastScreen(t *testing.T) {
	w := newClaudeWorld(t)
	hire := fails[schemas.HireResult](w, 1, "hire", "w", "--brief", "Do it.", "--", "--no-such-flag")
	require.Equal(t, schemas.HireFailed, hire.State)
	require.Equal(t, schemas.ExitedEarly, hire.Reason)
	require.Contains(t, hire.LastScreen, "--no-such-flag")
	w.worker("w", "The name is free again.")
}

func TestHooksDisabled(t *testing.T) {
	w := newClaudeWorld(t)
	settings := w.write(".claude/settings.json", `{"disableAllHooks": true}`)
	require.Contains(t, w.refused(schemas.HooksDisabled, 1, "hire", "w", "--brief", "Do it.").Message, settings)
	require.NoError(t, os.Remove(settings))

	// A wrapper turns them off where Usher cannot see it.
	require.NoError(t, os.Rename(w.Path("bin", "claude"), w.Path("bin", "real-claude")))
	w.program("claude", `exec real-claude --permission-mode manual --settings '{"disableAllHooks":true}'`)
	cmd := w.Command("usher", "hire", "w", "--brief", "Do it.", "--call-id", "silenced-hire")
	_ = cmd.Run() // on a slow machine it answers "starting"
	w.untilReceipt("silenced-hire", "failed")
	require.Equal(t, schemas.HooksDisabled, get[schemas.Receipt](w, "reconcile", "silenced-hire").Reason)
}

func TestHarnessBehindAWrapperThatForks(t *testing.T) {
	w := newClaudeWorld(t)
	require.NoError(t, os.Rename(w.Path("bin", "claude"), w.Path("bin", "real-claude")))
	w.program("claude", `real-claude "$@"; echo gone`)
	w.model.Queue("w", report(schemas.ReportProgress, "BY-TOOL"), model.Bash("usher report --status done BY-COMMAND"))

	w.worker("w", "Report twice.", "--model", "haiku", "--effort", "low", "--", "--allowedTools", "Bash")
	mail := w.mail(2)
	require.Equal(t, []string{"w", "BY-TOOL", "w", "BY-COMMAND"}, []string{mail[0].From, mail[0].Body, mail[1].From, mail[1].Body})
}
