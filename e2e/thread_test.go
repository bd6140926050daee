package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

func (w *world) warnings() []schemas.Obligation {
	return get[schemas.Page[schemas.Obligation]](w, "warnings").Items
}

func TestTwoAgentsTalkForThreeRoundsByWakesAlone(t *testing.T) {
	w := newClaudeWorld(t)
	say := func(body string) model.Call {
		return use("thread", map[string]any{"action": "send", "thread": "design", "body": body, "priority": 0}).Calls[0]
	}
	// Each answers what it was last shown, and then ends its turn. Neither ever looks for mail.
	for seat, answers := range map[string]map[string]string{
		"ping": {"> BEGIN": "PING-1", "> PONG-1": "PING-2", "> PONG-2": "PING-3"},
		"pong": {"> PING-1": "PONG-1", "> PING-2": "PONG-2", "> PING-3": "PONG-3"},
	} {
		w.model.Script(seat, func(r model.Request) (reply model.Reply) {
			if id := regexp.MustCompile(`a reason, (invitation_\w+)`).FindStringSubmatch(r.News()); id != nil {
				return use("thread", map[string]string{"action": "accept", "thread": id[1]})
			}
			for heard, answer := range answers {
				if strings.Contains(r.News(), heard) {
					reply.Calls = append(reply.Calls, say(answer))
				}
			}
			if strings.Contains(r.News(), "> FINISH") {
				return report(schemas.ReportDone, "AGREED")
			}
			reply.Text = "ok"
			return reply
		})
	}
	first := get[schemas.Handoff](w, "handoff", "--hire=ping", "--thread=design",
		"--new-thread", "--brief=Argue for it.", "--permission-mode=manual")
	w.idleWorker("pong")
	second := get[schemas.Handoff](w, "handoff", "--seat=pong", "--thread=design", "--brief=Argue against it.")
	require.Equal(t, first.ThreadID, second.ThreadID)

	w.follow("follow", "design")
	for _, id := range []string{first.HandoffID, second.HandoffID} {
		w.until("it to be accepted and acknowledged", func() bool {
			h := get[schemas.Handoff](w, "handoff", "show", id)
			return h.Invitation == schemas.ObligationAccepted && h.Receipt == schemas.ObligationAcknowledged
		})
	}
	w.untilState("ping", schemas.SeatIdle)
	w.untilState("pong", schemas.SeatIdle)

	w.usher("send", "design", "--body=BEGIN")
	w.until("three rounds", func() bool { return strings.Contains(w.read("followed"), "PONG-3") })
	w.kill(w.daemon()) // following goes on through this
	asked := get[schemas.SendResult](w, "send", "design", "--body=FINISH", "--require-ack=ping", "--require-ack=pong")
	require.Contains(t, w.usher("wait", first.HandoffID), "AGREED")
	require.Contains(t, w.usher("wait", second.HandoffID), "AGREED")
	w.until("both ACKs", func() bool {
		return strings.Count(w.usher("receipts", asked.MessageID), "acknowledged") == 2
	})

	w.until("the owner to see the end", func() bool { return strings.Contains(w.read("followed"), "FINISH") })
	require.Equal(t, []string{"BEGIN", "PING-1", "PONG-1", "PING-2", "PONG-2", "PING-3", "PONG-3", "FINISH"},
		regexp.MustCompile(`BEGIN|P[IO]NG-\d|FINISH`).FindAllString(w.read("followed"), -1))
	w.shownOnce("ping", "Argue for it.", "> PONG-1", "> PONG-2", "> PONG-3", "> FINISH")
	w.shownOnce("pong", "Argue against it.", "> PING-1", "> PING-2", "> PING-3", "> FINISH")
	require.Empty(t, w.warnings())
}

func TestOrdinaryMailWaitsForTheNextTurnAndAWarningWakes(t *testing.T) {
	w := newClaudeWorld(t)
	w.usher("seat", "create", "absent")
	p := w.idleWorker("w")
	require.Contains(t, w.send("w", "NO-HURRY", "--as=absent").Summary, "does not wake it")
	time.Sleep(2 * time.Second)
	require.Len(t, w.model.Requests("w"), 1)

	w.model.Queue("w", use("thread", map[string]any{
		"action": "send", "seat": "absent", "body": "x", "requireAck": []string{"absent"}, "deadline": "2s",
	}))
	p.enter("Ask for an ACK.")
	w.shownOnce("w", "NO-HURRY", "warning from Usher")
	require.Contains(t, w.seen("w"), "absent has been offline")
}

func TestDeadlineThatPassesUnwatchedIsReportedOnReturn(t *testing.T) {
	t.Parallel()
	for name, away := range map[string]func(*world) (back func()){
		"killed": func(w *world) func() {
			w.kill(w.daemon())
			return func() { w.usher("daemon", "start") }
		},
		"asleep": func(w *world) func() {
			w.daemon().Signal(syscall.SIGSTOP)
			return func() { w.daemon().Signal(syscall.SIGCONT) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write(w.Home().Config, fmt.Sprintf("[notify]\ncommand = 'cat >> %s'\n", w.inWork("announced")))
			w.usher("seat", "create", "absent")
			w.usher("temporal", "env") // which waits for Temporal to be up
			sent := w.send("absent", "x", "--require-ack=absent", "--deadline=4s")
			w.until("its timer to be set", func() bool {
				return len(w.events(sent.MessageID, "timer_set")) > 0 || time.Now().After(sent.DueAt)
			})
			back := away(w)
			time.Sleep(time.Until(sent.DueAt) + time.Second)
			back()

			require.Contains(t, w.await("announced"), sent.MessageID)
			require.Len(t, w.warnings(), 1)
			require.Equal(t, schemas.KindWarning, w.mail(1)[0].Kind)
			require.Equal(t, 1, strings.Count(w.read("announced"), sent.MessageID))
		})
	}
}

func TestSlowHandoffIsThereUnderTheSameID(t *testing.T) {
	w := newWorld(t)
	w.usher("seat", "create", "boss")
	w.usher("seat", "create", "peer")
	request := schemas.HandoffRequest{
		Seat: "peer", Assignment: "THE-WORK", HandoffOptions: schemas.HandoffOptions{NewThread: true},
	}
	stalled, release := w.stall("assigning")
	impatient, giveUp := context.WithCancel(t.Context())
	first := w.connect("boss")
	go func() { _ = first.Call(impatient, "handoff", "the-slow-one", request, nil) }()
	w.until("the handoff to be under way", func() bool { return len(stalled()) > 0 })
	giveUp()
	require.NoError(t, first.Bridge.Process.Kill())
	release()

	var h schemas.Handoff
	require.NoError(t, w.connect("boss").Call(t.Context(), "handoff", "the-slow-one", request, &h))
	require.Equal(t, []any{"the-slow-one", schemas.HandoffAssigned, schemas.MembershipCreated},
		[]any{h.HandoffID, h.State, h.Membership})
	require.Equal(t, "assigned", get[schemas.Receipt](w, "reconcile", "the-slow-one").State)
	require.Equal(t, "THE-WORK", w.mail(2, "--as=peer")[1].Body)
}

func TestDaemonKilledAtEachStepOfAHandoff(t *testing.T) {
	t.Parallel()
	for _, step := range []string{
		"handoff_to_hire-received", "relaying-handoff", "relayed-handoff",
		"assigning", "assigned", "handoff_to_hire-handled",
	} {
		t.Run(step, func(t *testing.T) {
			w := newWorld(t)
			fired := w.arm(step)
			h := get[schemas.Handoff](w, "handoff", "--hire=w", "--new-thread", "--harness=command",
				"--brief=x", "--", "sh", "-c", "echo started >> starts; "+forever)

			require.True(t, fired())
			require.Equal(t, "started\n", w.await("starts"))
			require.Len(t, get[schemas.Page[schemas.Thread]](w, "thread", "list").Items, 1)
			require.Len(t, get[schemas.Page[schemas.Message]](w, "read", h.ThreadID).Items, 1)
			require.Len(t, w.events("w", "invited"), 1)
		})
	}
}

func TestThreadAndRemindToolsOverMCP(t *testing.T) {
	w := newWorld(t)
	w.usher("seat", "create", "a")
	w.usher("seat", "create", "b")
	a, b := w.connect("a"), w.connect("b")
	type args = map[string]any
	var thread schemas.ThreadResult
	require.NoError(t, a.Call(t.Context(), "thread", "", args{"action": "create", "name": "api"}, &thread))
	require.NoError(t, b.Call(t.Context(), "thread", "", args{"action": "Join", "thread": "api"}, &thread))
	var sent schemas.SendResult
	require.NoError(t, a.Call(t.Context(), "thread", "",
		args{"action": "send", "thread": "api", "body": "x", "requireAck": []string{"b"}}, &sent))

	require.NoError(t, b.Call(t.Context(), "inbox", "", nil, &schemas.InboxResult{}))
	w.until("the ACK", func() bool { return strings.Contains(w.usher("receipts", sent.MessageID), "acknowledged") })
	require.NoError(t, b.Call(t.Context(), "remind", "", args{"when": "in 1s", "text": "NOW"}, &schemas.RemindResult{}))
	require.Equal(t, "NOW", w.mail(1, "--as=b")[0].Body)

	require.ErrorContains(t, a.Call(t.Context(), "thread", "", args{"action": "explode"}, nil), "no action")
	require.ErrorContains(t, a.Call(t.Context(), "thread", "",
		args{"action": "join", "thread": "api", "body": "x"}, nil), `unknown field "body"`)
}

func TestFollowStartsAfterASeq(t *testing.T) {
	w := newWorld(t)
	w.usher("thread", "create", "api")
	w.usher("send", "api", "--body=EARLIER")
	w.usher("send", "api", "--body=LATER")
	w.follow("follow", "api", "--after=1")

	w.until("the second message", func() bool { return strings.Contains(w.read("followed"), "LATER") })
	require.NotContains(t, w.read("followed"), "EARLIER")
}
