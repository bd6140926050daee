package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/browser"
	"github.com/usher-fleet/usher/internal/testkit/need"
	"github.com/usher-fleet/usher/schemas"
)

// typist is an owner with a phone's width of screen, and no mouse.
type typist struct {
	*world
	tab browser.Tab
	// audit has axe-core look at the page, in the browser that can.
	audit func()
}

func (p typist) press(keys string) {
	p.t.Helper()
	require.NoError(p.t, p.tab.Press(keys))
}

func (p typist) see(selector, words string) {
	p.t.Helper()
	require.NoError(p.t, p.tab.See(selector, words))
	require.NoError(p.t, p.tab.Await(`document.querySelector("main").scrollWidth <= innerWidth`), "it is too wide")
}

// reach presses a key until the focus is on something that shows some words.
func (p typist) reach(key, selector, words string) {
	p.t.Helper()
	p.see(selector, words)
	for range 60 {
		there, err := browser.Eval[bool](p.tab, `(e => Boolean(e) && (e.ariaLabel ?? e.innerText).includes(%s))`+
			`(document.activeElement.closest(%s))`, words, selector)
		if require.NoError(p.t, err); there {
			return
		}
		p.press(key)
	}
	require.Fail(p.t, "no key reaches it", "%s %q", selector, words)
}

func (p typist) use(selector, words string) {
	p.t.Helper()
	p.reach(kb.Tab, selector, words)
	p.press(kb.Enter)
}

// newShop is a project as `usher init` leaves it. Its check prints a line, and waits for the file go.
func newShop(t *testing.T) *world {
	t.Helper()
	w := newClaudeWorld(t)
	w.repository()
	w.borrow("make")
	w.write("Makefile", "test:\n\t@echo RUNNING-THE-TESTS; until [ -e ~/go ]; do sleep 0.1; done\n")
	w.commitAll("Add the tests")
	// The mode is named, since with no mode Claude Code would need the real service's classifier.
	w.write(w.Home().Config, scriptedPrices+"[profiles.builder]\npermission_mode = 'default'\n")
	w.usher("init")
	return w
}

// writesThenMends is a model that commits a file, and rewrites it if it is told to.
// It does nothing until begin is called.
func (w *world) writesThenMends(seat, file, draft, told, mended string) (begin func()) {
	begun := make(chan struct{})
	w.model.Script(seat, func(r model.Request) model.Reply {
		tree, _ := filepath.Glob(filepath.Join(w.Home().Worktrees(), seat+"-*"))
		content := draft
		switch {
		case told != "" && strings.Contains(r.News(), told):
			content = mended
		case strings.Contains(r.Text(), `"messageId"`):
			return model.Say("ok")
		}
		w.model.Queue(
			seat,
			model.Bash("git add -A && git commit -m Write"),
			report(schemas.ReportDone, "It is **in**."),
		)
		return model.Write(filepath.Join(tree[0], file), content).When(begun)
	})
	return func() { close(begun) }
}

func (p typist) takeABacklogToMain() {
	const draft = "package shop\n\nfunc Total() int {\n\treturn 41\n}\n"
	p.writesThenMends("add-the-total", "total.go", draft, "It is 42.", strings.Replace(draft, "41", "42", 1))()
	// A small machine has one permit, and the check that is watched must be the one to get it.
	beginTheGuide := p.writesThenMends("write-the-guide", "guide.md", "# Guide\n"+markup("diff")+"\n", "", "")
	require.NoError(p.t, p.tab.Resize(390, 844, 1))
	p.see(".fleet-page .empty", "")

	p.press("1")
	p.use("a", "Start work")
	p.see("textarea:focus", "")
	p.press(strings.ReplaceAll("# Shop\n- [ ] Add the total\n- [ ] Write the guide", "\n", kb.Enter))
	p.see(".preview", "shop: 2 tasks")
	p.reach(kb.Tab, "label", "Profile")
	p.press("b")
	p.reach(kb.Tab, "label", "Who reviews")
	p.press("y")
	p.audit()
	p.use("form .primary", "Start")

	p.see("h1", "shop")
	p.reach("j", ".task-card.at-checking", "add-the-total")
	p.press(kb.Enter)
	p.see(".check-log pre", "RUNNING-THE-TESTS")
	beginTheGuide()
	p.see(".report strong", "in")
	p.audit()
	p.write(p.Path("home", "go"), "")

	p.use("a", "Review it")
	p.see(".row.added .keyword", "func")
	p.reach(kb.Tab, ".gutter", "1+")
	p.press(strings.Repeat(kb.ArrowDown, 3) + kb.Enter + "It is 42." + kb.Escape)
	p.see(".gutter:focus", "4+")
	p.press(kb.ArrowUp + kb.Enter + "Say what it adds up." + kb.Escape + "/Nearly.")
	p.audit()
	p.use("button", "Request changes")

	p.see(".row.added", "return 42")
	p.see(".words", "It is in.")
	p.see(".file .tag", "new since your last look")
	p.shownOnce("add-the-total", "Nearly.", "It is 42.")
	require.Contains(p.t, p.seen("add-the-total"), strings.Join([]string{
		"These are the owner's own words:", "Nearly.", "", "At total.go:3 (`func Total() int {`):",
		"Say what it adds up.", "", "At total.go:4 (`return 41`):", "It is 42.",
	}, "\n> > "))
	require.False(p.t, p.exists("total.go"))

	p.press(kb.Escape + "1")
	p.reach("j", ".task-card.at-in_review", "add-the-total")
	p.press(kb.Enter)
	p.use("button", "Since your last look")
	p.see(".row.removed", "return 41")
	p.audit()
	p.use("button", "Approve attempt 2")
	p.see("header .at-landed", "Landed")
	require.Contains(p.t, p.git("show", "main:total.go"), "return 42")

	p.press(kb.Escape + "1")
	p.see(".task-card.at-landed", "2 attempts")
	p.audit()
	p.use(".needs-link", "1 thing needs you")
	p.use(".need a", "Review it")
	p.see(".row.added", markup("diff"))
	p.use("button", "Approve attempt 1")
	p.planDone()
	p.press(kb.Escape + "1")
	p.see(".plan-card", "2 done")
	require.Empty(p.t, p.tab.Complaints())
}

func TestABacklogIsStartedReviewedAndLandedByKeyboardOnAPhone(t *testing.T) {
	w := newShop(t)
	d := w.openDashboard()
	typist{w, d.page, d.passesAxe}.takeABacklogToMain()

	d.open("task/" + w.plan().Items[0].HandoffID + "/transcript")
	d.see(".entry", "git commit")
	d.passesAxe()
	d.open("cost")
	d.see(".costs", "add-the-total")
	d.see(".lead", fmt.Sprintf("$%.2f in all", *w.plan().Cost.USD))
	d.passesAxe()
}

func TestABacklogIsStartedReviewedAndLandedInFirefox(t *testing.T) {
	long(t)
	w := newShop(t)
	tab, err := browser.OpenFirefox(w.Sandbox, need.Program(t, "Firefox", need.Firefox()))
	require.NoError(t, err)
	t.Cleanup(tab.Close)
	require.NoError(t, tab.Visit(get[schemas.UILink](w, "ui").Link))
	typist{w, tab, func() {}}.takeABacklogToMain()
}
