package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/browser"
	"github.com/usher-fleet/usher/schemas"
)

func anAnswerAtTheTerminalReachesTheAgentAsGiven(t *testing.T, w harnessWorld) {
	w.model.Queue("w", model.AskUser("Which database?", "sqlite", "postgres"),
		model.AskUser("How many replicas?", "none", "plenty"))
	w.hireAsker("w", w.leanestHost())
	owner := w.shell()
	w.question("w", "Which database?")
	owner.enter("until [ -e step ]; do sleep 0.05; done; usher answer")
	owner.typeIn("HALF-TYPED")
	w.write("step", "")
	owner.await("Enter to skip")
	owner.enter(`2 "with  a replica"`)
	w.untilShown("w", "with  a replica")
	require.Regexp(t, `postgres\W+with  a replica`, w.seen("w"))

	owner = w.shell()
	w.question("w", "How many replicas?")
	owner.run("usher top")
	owner.awaitMatch(`▸ question +w`)
	owner.press("Enter")
	owner.await("enter answer")
	owner.press("Enter", `"2"`, "Enter")
	asGiven := regexp.MustCompile(`"2"|: 2\b`) // not every agent quotes an answer
	w.until("the model to be shown the answer", func() bool { return asGiven.MatchString(w.seen("w")) })
	require.NotContains(t, w.seen("w"), "plenty")
}

func (d dashboard) answerExactly() {
	d.untilState("w", schemas.SeatIdle)
	d.model.Queue("w", model.AskUser("Which cloud?", "this", "that"),
		model.AskUser("Which database?", "sqlite", "postgres"), model.AskUser("How many replicas?", "none", "plenty"))
	d.send("w", "Ask on.")
	say := func(option, words, button string) {
		d.click(".question .option", option)
		d.click(".question input", "Your own words")
		d.must(d.page.Press(words))
		d.click(".question button", button)
	}
	d.see(".question legend", "Which cloud?")
	say("None of these", "ASK-ME-LATER", "Decline")
	d.untilShown("w", "ASK-ME-LATER")

	d.see(".question legend", "Which database?")
	say("postgres", "with a replica", "Answer")
	d.untilShown("w", `"postgres, with a replica"`)

	d.click(".question .option", "plenty")
	say("None of these", "2", "Answer")
	d.untilShown("w", `"How many replicas?"="2"`)
}

// clickingTwice clicks on Deny, and again on whichever Deny has taken its place 380 ms later. The page's
// timers fire in order, so a slow machine cannot make the second click a considered one.
const clickingTwice = `new Promise(done => {
	const deny = () => document.querySelector(".question .deny"), first = deny();
	const again = () => done((deny().click(), true));
	let due = false, replaced = false;
	setTimeout(() => ((due = true), replaced && again()), 380);
	new MutationObserver((_, observer) => {
		if (!(replaced = !first.isConnected)) return;
		observer.disconnect();
		if (due) again();
	}).observe(document.body, {childList: true, subtree: true});
	first.click();
})`

func (d dashboard) denyWithADoubleClick() {
	d.untilState("w", schemas.SeatIdle)
	d.model.Queue("w", model.Escalate("touch first"))
	d.send("w", "Go on.")
	d.question("w", "touch first")
	d.model.Queue("next", model.Escalate("touch second"))
	d.usher("hire", "next", "--brief=Go.", "--permission-mode=manual", "--host=process")
	d.see(".question:nth-child(2) .deny", "Deny")

	_, err := browser.Eval[bool](d.page, clickingTwice)
	d.must(err)
	d.see(".question:only-child .deny", "Deny")
	// The browser counts a slow second click as part of the first, for as long as the person's settings say.
	_, err = browser.Eval[bool](d.page, `(document.body.click(), document.querySelector(".question .deny")
		.dispatchEvent(new MouseEvent("click", {detail: 2, cancelable: true})))`)
	d.must(err)
	d.click(".question button", "Allow once")
	d.until("the second command to run", func() bool { return d.exists("second") })
	require.False(d.t, d.exists("first"))
	require.True(d.t, strings.HasPrefix(d.questions("--all", "--seat=w")[0].Outcome, "denied"))
	d.usher("dismiss", "next")
}
