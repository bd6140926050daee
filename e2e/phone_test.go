package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/phone"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/internal/testkit/temporal"
	"github.com/usher-fleet/usher/schemas"
)

// phoneWorld is a machine whose needs go to a protected ntfy server.
type phoneWorld struct {
	*world
	ntfy *phone.Server
}

func (w *world) withPhone() phoneWorld {
	server := phone.ForTest(w.t)
	require.NoError(w.t, server.Protect())
	w.write(w.Home().Config, server.TOML())
	return phoneWorld{w, server}
}

func (w phoneWorld) pushed() []phone.Message {
	w.t.Helper()
	all, err := w.ntfy.Messages()
	require.NoError(w.t, err)
	return all
}

// push waits for the message that holds some words. It starts no daemon.
func (w phoneWorld) push(words string) (found phone.Message) {
	w.t.Helper()
	w.until("a push with "+words, func() bool {
		return slices.ContainsFunc(w.pushed(), func(m phone.Message) bool {
			found = m
			return strings.Contains(m.Text, words)
		})
	})
	return found
}

func (w phoneWorld) press(buttons ...phone.Button) {
	w.t.Helper()
	for _, button := range buttons {
		require.NoError(w.t, button.Press())
	}
}

func (w phoneWorld) untilNeed(about string, there bool) {
	w.t.Helper()
	w.until(fmt.Sprintf("the need %q to be there: %t", about, there), func() bool {
		return strings.Contains(w.usher("needs", "--json"), about) == there
	})
}

// histories is all that Temporal holds, with its payloads as they are.
func (w *world) histories() (all string) {
	c := w.temporal()
	for _, run := range w.listRuns(c, "").GetExecutions() {
		events := c.GetWorkflowHistory(w.t.Context(),
			run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId(), false, 0)
		for events.HasNext() {
			event, err := events.Next()
			require.NoError(w.t, err)
			encoded, err := proto.Marshal(event)
			require.NoError(w.t, err)
			all += string(encoded)
		}
	}
	return all
}

// All that must stay out of the histories, the log and the settings holds the word PRIVATE.
func TestAPermissionIsAllowedFromAButtonOnceAcrossAKill(t *testing.T) {
	w := newClaudeWorld(t).withPhone()
	const same = "echo PRIVATE >> runs"
	w.model.Queue("w", model.Escalate(same), model.Escalate(same), model.AskUser("Which?", "sqlite", "CHOSEN-ONE"))
	harnessWorld{world: w.world, harness: "claude"}.hireAsker("w", "tmux")

	first := w.question("w", same)
	m := w.push(first.QuestionID)
	require.Contains(t, m.Text, "> "+same+"\n")
	allow, deny := m.Buttons[0], m.Buttons[1]
	require.NotRegexp(t, phone.Topic+"|"+w.ntfy.Token, fmt.Sprint(m.Buttons))

	// The first daemon dies as the answer comes, and the second as soon as it has used it.
	w.killAround("press-button", func() { w.press(allow) })
	require.Equal(t, "PRIVATE\n", w.await("runs"))
	require.Equal(t, "allowed by the owner, from a phone", w.questions(first.QuestionID)[0].Outcome)

	// Answers are taken in order, so the last one counts only if none before it did.
	second := w.question("w", same)
	again := w.push(second.QuestionID).Buttons
	w.usher("daemon", "stop")
	w.press(allow, deny, allow)
	for _, guess := range []string{"allow", second.QuestionID, again[0].Body[1:], strings.ToLower(again[0].Body)} {
		w.press(phone.Button{URL: allow.URL, Body: guess})
	}
	w.press(again[1])
	w.usher("daemon", "start")
	w.untilQuestion(second, schemas.QuestionDenied)

	choice := w.question("w", "Which?")
	w.press(w.push(choice.QuestionID).Buttons[1])
	w.untilQuestion(choice, schemas.QuestionAnswered)
	w.untilShown("w", `"Which?"="CHOSEN-ONE"`)
	require.Equal(t, "PRIVATE\n", w.read("runs"))
	require.Len(t, w.events(first.QuestionID, "question_allowed"), 1)
	require.Len(t, slices.DeleteFunc(w.pushed(), func(m phone.Message) bool { return m.Buttons == nil }), 3)

	told := w.histories() + w.read(w.Home().Log()) + w.usher("config") + w.usher("config", "--json")
	require.Contains(t, told, "PushNeed")
	for _, private := range []string{"PRIVATE", w.ntfy.Token, allow.Body, deny.Body, again[0].Body} {
		require.NotContains(t, told, private)
	}
}

func TestDaemonKilledAtEachStepOfAPush(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"push-claimed", "push-sent"} {
		t.Run(step, func(t *testing.T) {
			longUnless(t, step == "push-sent")
			w := newWorld(t).withPhone()
			killed := w.arm(step)
			w.script("w", "false")
			w.until("the push to be recorded", func() bool { return len(w.events("w", "need_pushed")) > 0 })
			require.True(t, killed())
			require.Len(t, w.pushed(), 1)
			require.Equal(t, "w needs you (failed)", w.pushed()[0].Title)
		})
	}
}

func TestLongOutageOfNtfyIsToldAndLosesNothing(t *testing.T) {
	long(t)
	w := newClaudeWorld(t).withPhone()
	w.ntfy.Kill()
	w.model.Queue("w", model.Escalate("touch allowed"))
	harnessWorld{world: w.world, harness: "claude"}.hireAsker("w", "tmux")
	q := w.question("w", "touch allowed")
	w.untilNeed("cannot push needs to your phone", true)
	require.Contains(t, fmt.Sprint(fails[schemas.Diagnosis](w.world, 1, "doctor")), "no need can be pushed")

	require.NoError(t, w.ntfy.Start())
	allow := w.push(q.QuestionID).Buttons[0]
	w.untilNeed("cannot push", false)

	w.ntfy.Kill()
	_, err := w.ntfy.Run("access", "me", "usher-answers*", "deny")
	require.NoError(t, err)
	require.NoError(t, w.ntfy.Start())
	w.press(allow)
	w.push("cannot hear the buttons on your phone")
	_, err = w.ntfy.Run("access", "me", "usher-answers*", "read-only")
	require.NoError(t, err)
	w.untilQuestion(q, schemas.QuestionAllowed)
	w.untilNeed("cannot hear", false)
	require.NotRegexp(t, "PRIVATE|"+w.ntfy.Token, w.histories()+w.read(w.Home().Log()))
}

func TestLongClusterPushesOnceThoughThePushingNodeDies(t *testing.T) {
	long(t)
	t.Parallel()
	database, shared := postgres.Database(t), temporal.ForTest(t)
	a, b := newMachine(t).withPhone(), newMachine(t)
	require.NoError(t, a.Join("a", database, shared.Address, "silent_after = '4s'"+a.ntfy.TOML()))
	require.NoError(t, b.Join("b", database, shared.Address, "silent_after = '4s'"))
	b.usher("daemon", "start")

	// Only a has a topic so far, so it is a that sends this, and dies before it can say so.
	killed := a.arm("push-sent")
	a.usher("daemon", "start")
	b.script("first", "false")
	a.until("the kill", killed)
	require.NoError(t, b.Join("b", database, shared.Address, "silent_after = '4s'"+a.ntfy.TOML()))
	b.until("b to find the message", func() bool { return len(b.events("first", "need_pushed")) > 0 })

	a.usher("daemon", "start")
	b.script("second", "false")
	b.until("the second push", func() bool { return len(b.events("second", "need_pushed")) > 0 })
	require.Len(t, a.pushed(), 2)
}
