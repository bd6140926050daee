package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/browser"
	"github.com/usher-fleet/usher/schemas"
)

func TestReadingThreadsInTheDashboard(t *testing.T) {
	w := newWorld(t)
	for _, seat := range []string{"api", "web", "docs"} {
		w.usher("seat", "create", seat)
	}
	d := w.openDashboard()
	d.readMarkdown()
	d.readEveryScript()
	d.readReceipts()
	d.holdThePlace()
	d.searchMessages()
	d.keepDrafts()
	d.readNotices()
	require.Empty(t, d.page.Complaints())
}

// texts is what each element that matches a selector shows.
func (d dashboard) texts(selector string) []string {
	d.t.Helper()
	texts, err := browser.Eval[[]string](d.page, `[...document.querySelectorAll(%s)].map(e => e.innerText)`, selector)
	d.must(err)
	return texts
}

// boxOf finds where the first occurrence of some words in an element is drawn.
const boxOf = `((selector, words) => {
	const nodes = document.createTreeWalker(document.querySelector(selector), NodeFilter.SHOW_TEXT);
	while (nodes.nextNode() && !nodes.currentNode.data.includes(words));
	const range = new Range(), start = nodes.currentNode.data.indexOf(words);
	range.setStart(nodes.currentNode, start);
	range.setEnd(nodes.currentNode, start + words.length);
	const {x, y} = range.getBoundingClientRect();
	return {x, y, lines: range.getClientRects().length};
})(%s, %s)`

type wordsBox struct {
	X, Y  float64
	Lines int
}

func (d dashboard) boxOf(selector, words string) wordsBox {
	d.t.Helper()
	d.see(selector, words)
	box, err := browser.Eval[wordsBox](d.page, boxOf, selector, words)
	d.must(err)
	return box
}

func (d dashboard) leftToRight(selector string, words ...string) {
	d.t.Helper()
	var xs []float64
	for _, word := range words {
		xs = append(xs, d.boxOf(selector, word).X)
	}
	require.IsIncreasing(d.t, xs, "%q", words)
}

// suitsEveryScreen looks at the view at a phone's width, and then at a desk's.
func (d dashboard) suitsEveryScreen() {
	d.t.Helper()
	for _, width := range []int64{360, 1280} {
		d.must(d.page.Resize(width, 800, 1))
		d.must(
			d.page.Await(`[...document.querySelectorAll("main, .steady")].every(e => e.scrollWidth <= e.clientWidth)`),
		)
		d.passesAxe()
	}
}

const reportInMarkdown = `## Done
The cache is **gone** from ´src/__init__.py´. See [the notes](https://example.com/notes), not [this](javascript:go).

2. yes
4. no

| Package | Before | After | Slowest test |
|---|--:|--:|---|
| internal/store | 41s | 12s | TestEveryMigrationRunsOnBothDatabases |

´´´go
if err != nil {
	return err
}
´´´
![chart](https://example.com/chart.png) <b>bold</b> <!-- aside --> ` + "\u202e"

func (d dashboard) readMarkdown() {
	sent := d.send("owner", strings.ReplaceAll(reportInMarkdown, "´", "`"), "--as=api")
	d.open("threads/" + sent.ThreadID)
	d.see(".body strong", "gone")
	d.see(".body td", "internal/store")
	d.see(".body", "chart (https://example.com/chart.png) <b>bold</b> <!-- aside --> ⟨U+202E⟩")
	d.see(".body", "this (javascript:go)")
	require.Equal(d.t, []string{"https://example.com/notes", "https://example.com/chart.png"}, d.texts(".body a"))
	require.Equal(d.t, []string{"src/__init__.py", "if err != nil {\n\treturn err\n}"}, d.texts(".body :is(code, pre)"))
	require.Empty(d.t, d.texts(".body :is(img, b)"))
	d.must(d.page.Await(`[...document.querySelectorAll(".body a")].every(a => a.href === a.innerText)`))
	d.must(d.page.Await(`document.querySelector(".body li:last-child").value === 4`))
	d.must(d.page.Await(`[...document.querySelectorAll(".body :is(code, pre)")]
		.every(e => getComputedStyle(e).fontFamily.endsWith("monospace"))`))
	d.suitsEveryScreen()
}

func (d dashboard) readEveryScript() {
	const (
		hebrew   = "./main.go עודכן וגם util.go נבדק"
		scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
		emoji    = "🇯🇵 " + scotland + " 🏳️\u200d🌈 👩🏽\u200d💻"
	)
	d.usher("thread", "create", "scripts", "--topic", hebrew)
	d.usher("send", "scripts", "--body", hebrew+"\n\n"+emoji+" 🏴\U000e0068\U000e0069\U000e007f a\u200db")
	d.open("threads/scripts")
	for _, place := range []string{".body", ".topic"} {
		d.leftToRight(place, "נבדק", "util.go", "וגם", "עודכן", "./", "main.go")
	}
	d.see(".body", emoji+" 🏴⟨U+E0068⟩⟨U+E0069⟩⟨U+E007F⟩ a⟨U+200D⟩b")
}

func (d dashboard) readReceipts() {
	d.usher("--as=api", "thread", "create", "release")
	d.usher("--as=web", "join", "release")
	d.usher("--as=api", "invite", "release", "docs")
	ask := func(body, deadline string) {
		d.usher("--as=api", "send", "release", "--body", body, "--require-ack=web", "--deadline", deadline)
	}
	d.open("threads/release")
	d.see(".members summary", "2 members, 1 invited")
	d.click(".members summary", "")
	require.Equal(d.t, []string{"Members: api, web", "Invited: docs"}, d.texts(".members p"))

	ask("Tag it.", "1s")
	ask("Then publish.", "1h")
	d.usher("--as=web", "inbox", "--json") // which takes mail, and does not acknowledge it
	d.see(".receipt.missed", "overdue · delivered")
	require.Regexp(d.t, `^web no ACK, \d+s overdue · delivered$`, d.texts(".receipt.missed")[0])
	d.see(".receipt.due", "web no ACK yet, due in")
	d.see(".why", "web at the deadline:")
	d.suitsEveryScreen()

	for _, m := range get[schemas.Page[schemas.Message]](d.world, "read", "release").Items {
		if m.Kind == schemas.KindMessage {
			d.usher("--as=web", "ack", m.MessageID)
		}
	}
	d.see(".receipt.acknowledged", "web")
	require.Equal(d.t, []string{"web acknowledged"}, d.texts(".receipt.acknowledged"))
	require.Regexp(d.t, `^web acknowledged \d+s late$`, d.texts(".receipt.late")[0])
	d.must(d.page.Await(`new Set([".late", ".acknowledged"]
		.map(kind => getComputedStyle(document.querySelector(".receipt" + kind)).color)).size === 2`))
}

func (d dashboard) holdThePlace() {
	d.usher("--as=api", "thread", "create", "log")
	sendSteps := func(first, last int) {
		for n := first; n <= last; n++ {
			d.usher("--as=api", "send", "log", "--body", fmt.Sprintf("Step %d.", n))
		}
	}
	sendSteps(1, 110)
	d.open("threads/log")
	was := d.boxOf(".posts", "Step 110.")
	sendSteps(111, 111)
	require.InDelta(d.t, was.Y, d.boxOf(".posts", "Step 111.").Y, 1, "the end is followed")
	require.Equal(d.t, "Step 61.", d.texts(".body")[0])

	d.must(d.page.Await(`document.querySelector(".steady .more").focus() ?? true`))
	was = d.boxOf(".posts", "Step 61.")
	d.must(d.page.Press(kb.Enter))
	d.see(".body", "Step 11.")
	require.InDelta(d.t, was.Y, d.boxOf(".posts", "Step 61.").Y, 1)
	sendSteps(112, 113)
	d.see(".body", "Step 113.")
	require.InDelta(d.t, was.Y, d.boxOf(".posts", "Step 61.").Y, 1)
	require.Len(d.t, d.texts(".body"), 103)

	d.open("threads/release")
	d.see(".topic", "release")
	d.open("threads/log")
	d.see(".body", "Step 11.")
}

func (d dashboard) searchMessages() {
	d.open("threads")
	d.see(".empty", "Choose a thread")
	d.must(d.page.Press("/step 1"))
	d.see(".found mark", "Step 1")
	d.click(".listed .more", "Show older")
	d.see(".found", "Step 1.")
	require.Len(d.t, d.texts(".found"), 1+10+14)
	d.suitsEveryScreen()

	d.must(d.page.Press("/" + kb.End + kb.Backspace + "40." + kb.Escape))
	d.see("li:only-child > .found mark", "Step 40.")
	d.see(".found", "api in log")
	d.must(d.page.Press("j" + kb.Enter))
	d.see(".post[aria-current]", "Step 40.")
	d.focusIsOn(".found", "Step 40.")
	require.InDelta(d.t, 400, d.boxOf(".posts", "Step 40.").Y, 100, "it is in the middle of the window")
	require.Len(d.t, d.texts(".body"), 50)
	d.suitsEveryScreen()

	d.must(d.page.Await(`document.querySelector(".steady .more:last-child").focus() ?? true`))
	was := d.boxOf(".posts", "Step 65.")
	d.must(d.page.Press(kb.Enter))
	d.see(".body", "Step 113.")
	require.InDelta(d.t, was.Y, d.boxOf(".posts", "Step 65.").Y, 1)

	d.open("threads/release")
	d.see(".topic", "release")
	d.must(d.page.Await(`history.back() ?? true`))
	require.InDelta(d.t, was.Y, d.boxOf(".posts", "Step 65.").Y, 1, "Back returns to the reader's place")

	d.must(d.page.Await(`(field => (field.value = "x".repeat(201), field.dispatchEvent(new Event("input"))))
		(document.querySelector("[type=search]"))`))
	d.see(".listed .none", "200 bytes")
}

func (d dashboard) keepDrafts() {
	d.open("threads/release")
	d.see(".topic", "release")
	d.must(d.page.Press("/Half written" + kb.Tab + kb.ArrowDown + kb.ArrowDown))
	d.open("threads/log")
	d.see(".topic", "log")
	d.must(d.page.Await(`document.querySelector("textarea").value === ""`))
	d.must(d.page.Reload())
	d.open("threads/release")
	d.see(".topic", "release")
	d.click(".composer button", "Send")
	d.see(".post.by-owner", "Half written")
	require.Regexp(d.t, `no ACK yet, due in [3-5]m`, d.texts(".by-owner .receipt")[0])
	d.must(d.page.Await(`[...document.querySelectorAll("textarea, select")].every(field => field.value === "")`))
	d.must(d.page.Reload())
	d.must(d.page.Await(`document.querySelector("textarea").value === ""`))
}

// readNotices ends a seat that owes the owner an ACK, of which Usher tells the owner.
func (d dashboard) readNotices() {
	sent := d.send("docs", "Read this.", "--require-ack=docs")
	d.open("threads/" + sent.ThreadID)
	d.see(".composer", "")
	d.usher("seat", "retire", "docs")
	d.see(".closed", "The seat docs has ended.")
	require.Empty(d.t, d.texts(".composer"))
	d.see(".receipt.undeliverable", "docs no ACK, and none can come · never delivered")

	d.click(".thread", "Notices from Usher")
	d.see(".post.by-usher", "docs")
	d.see(".closed", "Usher’s own notices")
	d.suitsEveryScreen()
}

// answerOnAPhone needs an idle agent named w.
func (d dashboard) answerOnAPhone() {
	d.untilState("w", schemas.SeatIdle)
	d.model.Queue("w",
		model.AskUserForSeveral("Which of **these**?", "Internationalisation, then docs", "Tests"),
		model.AskUser("When?", "now", "later"), model.Escalate("mv ישן חדש"))
	d.send("w", "Ask more.")
	d.must(d.page.Resize(360, 740, 1))
	d.see(".question legend strong", "these")
	require.Equal(d.t, 1, d.boxOf(".option b", "Internationalisation,").Lines)
	away := func() {
		d.open("threads")
		d.see("h1", "Threads")
		d.open("fleet")
	}
	d.click(".question .option", "Internationalisation")
	d.click(".question .option", "Tests")
	d.suitsEveryScreen()
	away()
	d.click(".question button", "Answer")
	d.untilShown("w", `"Internationalisation, then docs", Tests`)

	d.see(".question legend", "When?")
	d.click(".question input", "Your own words")
	d.must(d.page.Press("NEITHER-WILL-DO"))
	away()
	d.click(".question button", "Decline")
	d.untilShown("w", "NEITHER-WILL-DO")

	d.leftToRight(".question pre", "mv", "ישן", "חדש")
	d.see(".question .scopes", "until this agent exits")
	d.see(".question .deny", "Deny")
	d.click(".question input", "Why not")
	d.must(d.page.Press("KEEP-THE-OLD"))
	d.suitsEveryScreen()
	away()
	d.click(".question button", "Deny")
	d.untilShown("w", "KEEP-THE-OLD")
}

// readATranscript needs an agent named w that has already said and done much.
func (d dashboard) readATranscript() {
	d.untilState("w", schemas.SeatIdle)
	d.model.Queue("w", slices.Repeat([]model.Reply{use("inbox", struct{}{})}, 8)...)
	d.model.Queue("w", model.Say("Moved `old`:\n\n- **one** file"))
	d.send("w", "Sum up.")
	d.untilShown("w", "Sum up.")
	d.untilState("w", schemas.SeatIdle)
	d.open("seat/" + d.seat("w").SeatID + "/transcript")
	d.see(".entry.reply li strong", "one")
	d.suitsEveryScreen()

	d.must(d.page.Await(`document.querySelector(".steady .more").focus() ?? true`))
	d.must(d.page.Await(`window.reading = document.querySelectorAll(".entry")[2]`))
	d.must(d.page.Await(`window.readingAt = reading.getBoundingClientRect().y`))
	d.must(d.page.Press(kb.Enter))
	d.must(d.page.Await(`[...document.querySelectorAll(".entry")].indexOf(reading) > 2`))
	d.must(d.page.Await(`Math.abs(reading.getBoundingClientRect().y - readingAt) <= 1`))
	d.open("fleet")
}
