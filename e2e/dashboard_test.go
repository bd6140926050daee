package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/browser"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// The steps share one browser and one agent, which are slow to start, and never load the page again.
func TestTheDashboardInABrowser(t *testing.T) {
	w := newClaudeWorld(t)
	d := w.openDashboard()
	page := d.page
	d.see(".empty", "usher claude")
	d.must(page.Await(`window.firstLoad = true`))

	d.answerQuestions()
	d.denyWithADoubleClick()
	d.answerExactly()
	d.answerOnAPhone()
	d.readATranscript()
	d.missADeadline()
	d.sendAgain()
	d.showMarkup()
	require.Empty(t, page.Complaints())
	d.openHistories()
	d.outlastTheDaemon()
	d.resumeAndDismiss()
	d.dismissABlockedHire()
	d.cancelALateHandoff()
	d.settleNeeds()
	d.tellRepositoriesApart()
	d.must(page.Await(`window.firstLoad`))

	w.usher("ui", "--close")
	d.see(".empty", "Signed out")
}

func (d dashboard) settleNeeds() {
	d.write("asked", markup("asked"))
	d.script(
		"curious",
		`usher report --status question "$(cat asked)"; until usher inbox | grep 8080 >answer; do sleep 0.1; done
		usher report --status failed "$(cat asked)"; sleep 600`,
	)
	d.open("fleet")
	d.inert(".need.asked .markup", "asked")
	d.passesAxe()
	d.must(d.page.Await(`document.querySelector(".need.asked input").focus() ?? true`))
	d.must(d.page.Press("2, or 8080" + kb.Enter))
	require.Equal(d.t, "> 2, or 8080\n", d.await("answer"))
	d.inert(".need.failed", "asked")
	d.click(".need.failed button", "Ignore")
	d.must(d.page.Await(`!document.querySelector(".need.failed")`))
	d.usher("dismiss", "curious")
}

func (d dashboard) tellRepositoriesApart() {
	d.script("here", "sleep 600")
	d.script("cart", "sleep 600", "--dir="+d.otherRepository("shop"))
	d.open("fleet")
	d.see(".seat .who", "shop · command")
}

func (d dashboard) answerQuestions() {
	d.model.Queue("w",
		model.Escalate("echo ran >> runs # "+markup("command")+"\u202e"),
		model.Write(d.inWork("page.html"), markup("diff")),
		model.Escalate("touch awhile"), model.Escalate("touch forever"),
		model.AskUser(markup("question"), "plain", markup("option")))
	d.model.Script("w", func(model.Request) model.Reply { return model.Say(markup("words")) })
	d.usher("seat", "create", "lead")
	d.usher("hire", "w", "--call-id=hire-of-w", "--permission-mode=manual",
		"--brief", markup("task"), "--role", "<i id=planted>")

	d.inert(".question pre", "command")
	d.see(".question pre", "⟨U+202E⟩")
	d.must(d.page.Await(`document.title === "(1) Usher"`))
	require.False(d.t, d.exists("runs"))
	d.click(".question button", "Allow once")
	require.Equal(d.t, "ran\n", d.await("runs"))

	d.inert(".question .added", "diff")
	d.see(".question .deny", "Deny") // which waits until it can be pressed
	d.click(".question input", "Why not")
	d.must(d.page.Press("NOT-THAT" + kb.Enter))
	d.untilShown("w", "NOT-THAT")
	require.False(d.t, d.exists("page.html"))

	d.see(".question pre", "touch awhile")
	d.click(".question button", "For this run")
	d.see(".question pre", "touch forever")
	d.click(".question button", "Always")
	d.inert(".question legend", "question")
	lastsFor := map[string]string{}
	for _, rule := range get[schemas.Page[schemas.Rule]](d.world, "rule", "list").Items {
		lastsFor[rule.Rule] = rule.Seat
	}
	require.Equal(d.t, map[string]string{"shell(touch awhile)": "w", "shell(touch forever)": ""}, lastsFor)

	d.inert(".question .option", "option")
	d.click(".question .option", "plain")
	d.click(".question button", "Answer")
	d.see(".calm", "Nothing needs you")
	d.untilShown("w", `"plain"`)
}

func (d dashboard) missADeadline() {
	d.usher("--as=w", "thread", "create", "plans", "--topic", markup("topic"), "--goal", markup("goal"))
	d.usher("--as=lead", "join", "plans")
	d.must(d.page.Press("3"))
	d.see(".thread", "plans")
	d.must(d.page.Press("/plans" + kb.Escape))
	d.see("li:only-child > .thread", "plans")
	d.must(d.page.Press("j" + kb.Enter))
	d.see(".topic", "plans")

	_, release := d.stall("relaying-receipt") // however slow the browser, it sees the time before the warning
	d.usher("--as=w", "send", "plans", "--body", markup("body"), "--require-ack=lead", "--deadline=1s")
	d.see(".receipt.due", "lead")
	release()
	d.see(".receipt.missed", "overdue")

	d.usher("--as=w", "send", "plans", "--body=No hurry.", "--require-ack=lead", "--deadline=9m")
	d.see(".receipt.due", "due in")
	first, err := browser.Eval[string](d.page, `document.querySelector(".receipt.due").innerText`)
	d.must(err)
	d.must(d.page.Await(`document.querySelector(".receipt.due").innerText !== %s`, first))

	d.must(d.page.Press("2"))
	d.see(".need.missed", "to acknowledge a message from w")
	d.usher("--as=lead", "inbox")
}

// sendAgain deals with uncertain mail. That need arises with time alone, so no commit announces it.
func (d dashboard) sendAgain() {
	d.usher("seat", "create", "reader")
	d.usher("--as=w", "send", "--seat=reader", "--body", markup("doubted"))
	reader := &client.Client{Home: d.Home(), Env: d.Env, Origin: wire.Origin{Dir: d.Work, As: "reader"}}
	// Mail that is taken and never confirmed becomes uncertain.
	_, err := client.Do(d.t.Context(), reader, schemas.Inbox, "unconfirmed", schemas.InboxRequest{})
	d.must(err)

	d.inert(".need.uncertain", "doubted")
	d.click(".need.uncertain button", "Send again")
	d.inert("dialog", "doubted")
	d.click("dialog button", "Send")
	require.Equal(d.t, markup("doubted"), d.mail(1, "--as=reader")[0].Body)
	d.see(".calm", "Nothing needs you")
}

// showMarkup visits every view, at a phone's width.
func (d dashboard) showMarkup() {
	d.usher("hire", "later", "--after=w", "--harness=command", "--brief", markup("later"), "--", "true")
	d.must(d.page.Resize(360, 740, 1))
	seat := "seat/" + d.seat("w").SeatID
	for _, at := range []struct{ view, selector, field string }{
		{"fleet", ".seat .task", "task"}, {"fleet", ".seat q", "words"},
		{"threads", ".thread", "topic"}, {"threads/plans", ".topic", "goal"}, {"threads/plans", ".body", "body"},
		{seat + "/screen", ".terminal", "words"},
		{seat + "/transcript", ".entry.reply", "words"},
		{seat + "/messages", ".strip", "task"},
		{"handoffs", ".graph .task-card", "later"},
		{"history/" + d.seat("w").SeatID, ".event", "command"},
	} {
		d.open(at.view)
		d.inert(at.selector, at.field)
		d.must(d.page.Await(`(main => main.scrollWidth <= main.clientWidth)(document.querySelector("main"))`))
	}
	d.must(d.page.Resize(1280, 800, 1))
}

func (d dashboard) openHistories() {
	d.open("history/hire-of-w")
	d.see(".tabs [aria-current=page]", "Hire workflow")
	d.must(d.page.Await(`["hire-hire-of-w", "Workflow Execution Started"]
		.every(words => frames[0].document.body.innerText.includes(words))`))
	for _, complaint := range d.page.Complaints() {
		require.NotContains(d.t, complaint, "Content Security Policy")
	}
}

// outlastTheDaemon writes a message while there is no daemon, and then loses the first reply.
// Temporal's store is lost too.
func (d dashboard) outlastTheDaemon() {
	denied := d.questions("--all")[0]
	d.open("seat/" + d.seat("w").SeatID + "/messages")
	d.see(".composer", "")
	d.usher("daemon", "stop")
	d.see(".banner", "not answering")
	d.must(d.page.Press("/WRITTEN-MEANWHILE" + kb.Tab + kb.Tab + kb.Enter))
	d.must(os.Remove(d.Home().Path("temporal.db")))
	fired := d.arm("send-handled")
	d.usher("daemon", "start")
	d.until("the daemon to die before it replies", fired)
	d.see(".post:has(.receipt.delivered)", "WRITTEN-MEANWHILE")
	d.must(d.page.Await(`!document.querySelector(".banner") && !document.querySelector("textarea").value`))
	d.shownOnce("w", "WRITTEN-MEANWHILE")

	d.open("history/" + denied.QuestionID)
	d.see(".closed", "Temporal keeps no history of this")
	d.see(".event", "question denied")
}

func (d dashboard) resumeAndDismiss() {
	d.open("fleet")
	d.must(os.Mkdir(d.Path("gone"), 0o700))
	d.script("homeless", "true", "--host=process", "--dir", d.Path("gone"))
	d.untilState("homeless", schemas.SeatOffline)
	d.must(os.Remove(d.Path("gone")))
	d.click(".tool", "Resume homeless")
	d.see(".toast.bad", "annot work in")

	d.script("twice", "echo started >> starts; [ $(wc -l < starts) = 1 ] || exec sleep 600; "+
		"until [ -e go ]; do sleep 0.1; done", "--host=process")
	d.write("go", "")
	d.click(".tool", "Resume twice")
	d.until("the second start", func() bool { return d.read("starts") == "started\nstarted\n" })

	d.click(".tool", "Dismiss twice")
	d.click("dialog button", "Dismiss")
	d.must(d.page.Await(`!document.querySelector(".seats").innerText.includes("twice")`))
	require.Len(d.t, d.events("twice", "seat_ended"), 1)
}

func (d dashboard) dismissABlockedHire() {
	d.must(os.Mkdir(d.Path("untrusted"), 0o700))
	d.usher("hire", "stuck", "--dir", d.Path("untrusted"), "--brief=Go.", "--permission-mode=manual")
	d.see(".need.blocked", "usher attach stuck")
	d.click(".need.blocked button", "Dismiss")
	d.click("dialog button", "Dismiss")
	d.must(d.page.Await(`!document.querySelector(".need.blocked")`))
}

func (d dashboard) cancelALateHandoff() {
	h := get[schemas.Handoff](d.world, "handoff", "--seat=reader", "--brief=Soon.", "--due=1s")
	d.click(".need.missed button", "Cancel handoff")
	d.click("dialog button", "Cancel handoff")
	d.until("the handoff to be cancelled", func() bool {
		return get[schemas.Handoff](d.world, "handoff", "show", h.HandoffID).State == schemas.HandoffCancelled
	})
}

// visitor is a program that keeps cookies.
type visitor struct {
	w *world
	*http.Client
}

func (w *world) visitor() visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{w, &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}}
}

// request takes headers as names and values.
func (v visitor) request(method, url, body string, headers ...string) (status int, answer string) {
	v.w.t.Helper()
	req, err := http.NewRequestWithContext(v.w.t.Context(), method, url, strings.NewReader(body))
	require.NoError(v.w.t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	res, err := v.Do(req)
	require.NoError(v.w.t, err)
	defer func() { _ = res.Body.Close() }()
	require.Contains(v.w.t, res.Header.Get("Content-Security-Policy"), "default-src")
	data, err := io.ReadAll(res.Body)
	require.NoError(v.w.t, err)
	return res.StatusCode, string(data)
}

func TestTheDashboardIsTheOwnersAlone(t *testing.T) {
	w := newWorld(t)
	w.script("secret-seat", "usher ui --json > refusal; exec sleep 600", "--call-id=first-hire")
	require.Contains(t, w.await("refusal"), schemas.NotAllowed)
	w.refused(schemas.NotAllowed, 1, "--as=secret-seat", "ui")
	require.NoFileExists(t, w.Home().Path("dashboard.json"))

	w.program("browser", `echo "$1" > `+w.inWork("opened"))
	w.Env = w.Env.With("BROWSER", "browser")
	printed := w.usher("ui")
	link := strings.TrimSpace(w.await("opened"))
	require.Contains(t, printed, link)
	base, _, _ := strings.Cut(link, "enter?")
	address, _ := url.Parse(base)
	origin := "http://" + address.Host
	require.Equal(t, "127.0.0.1", address.Hostname())

	if os.Getuid() == 0 {
		other := w.Command("bash", "-c",
			`exec 3<>/dev/tcp/127.0.0.1/$0 &&
				printf 'GET %s HTTP/1.0\r\nHost: 127.0.0.1:%s\r\n\r\n' "$1" $0 >&3 && cat <&3`,
			address.Port(), strings.TrimPrefix(link, origin))
		other.Dir = "/"
		other.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		out, err := other.Output()
		require.NoError(t, err)
		require.Contains(t, string(out), "another user's")
	}
	owner, stranger := w.visitor(), w.visitor()
	status, _ := owner.request(http.MethodGet, link, "")
	require.Equal(t, http.StatusOK, status)
	status, _ = stranger.request(http.MethodGet, link, "")
	require.Equal(t, http.StatusUnauthorized, status)
	saved := w.read(w.Home().Path("dashboard.json"))
	require.NotContains(t, saved, owner.Jar.Cookies(address)[0].Value)
	require.Empty(t, owner.Jar.Cookies(&url.URL{
		Scheme: "http", Host: "127.0.0.1:3000", Path: "/",
	}), "another server on this machine gets the login")

	const workflow = "temporal/api/v1/namespaces/usher/workflows/hire-first-hire"
	for _, r := range []struct{ method, path, body, gives string }{
		{http.MethodGet, "", "", "app.js"},
		{http.MethodGet, "app.js", "", "import"},
		{http.MethodGet, "changes", "", "WebSocket"},
		{http.MethodPost, "api", `{"op": "overview", "args": {}}`, "secret-seat"},
		{http.MethodGet, "temporal/", "", "svelte"},
		{http.MethodGet, "temporal/render?content=%3Cimg%3E", "", "<main>&lt;img&gt;</main>"},
		{http.MethodGet, workflow, "", "WORKFLOW_EXECUTION_STATUS_RUNNING"},
	} {
		gets := func(v visitor, headers ...string) (status int, given bool) {
			status, answer := v.request(r.method, base+r.path, r.body,
				append([]string{"Origin", origin}, headers...)...)
			return status, strings.Contains(answer, r.gives)
		}
		_, given := gets(owner)
		require.True(t, given, r.path)
		for _, cookie := range []string{"", "usher=", "usher=guess"} {
			status, given := gets(stranger, "Cookie", cookie)
			require.Equal(t, http.StatusUnauthorized, status, r.path)
			require.False(t, given, r.path)
		}
		for _, foreign := range [][]string{
			{"Origin", "http://evil.example"}, {"Origin", "http://127.0.0.1:3000"},
			{"Origin", "null"}, {"Origin", "", "Sec-Fetch-Site", "same-site"},
			{
				"Host", "evil.example:" + address.Port(), "Origin",
				"http://evil.example:" + address.Port(), "Cookie",
				owner.Jar.Cookies(address)[0].String(),
			},
		} {
			status, given := gets(owner, foreign...)
			require.Equal(t, http.StatusForbidden, status, "%s %s", r.path, foreign)
			require.False(t, given, r.path)
		}
	}

	status, _ = owner.request(http.MethodPost, base+"api", `{"op": "overview", "args": {}}`)
	require.Equal(t, http.StatusForbidden, status, "a POST must name its origin")
	for body, code := range map[string]schemas.Code{
		`{"op": "hire", "args": {}}`:         schemas.NotAllowed,
		`{"op": "temporal_env", "args": {}}`: schemas.NotAllowed,
		`{"op": "open_ui", "args": {}}`:      schemas.NotAllowed,
		`{"op": `:                            schemas.InvalidArgument,
		`{"op": "lanes", "args": []}`:        schemas.InvalidArgument,
	} {
		_, answer := owner.request(http.MethodPost, base+"api", body, "Origin", origin)
		require.Contains(t, answer, code, body)
	}
	for _, write := range []string{"/terminate", "/cancel", "/signal/x", "/query/x%2F..%2F..%2Fterminate", ""} {
		status, _ := owner.request(http.MethodPost, base+workflow+write, "{}", "Origin", origin)
		require.NotEqual(t, http.StatusOK, status, write)
	}
	_, answer := owner.request(http.MethodGet, base+workflow+"/history", "")
	require.Contains(t, answer, "EXECUTION_STARTED")
	require.NotRegexp(t, `TERMINATED|CANCEL_REQUESTED|"signalName":\s*"x"`, answer)

	w.usher("ui", "--close")
	require.NoFileExists(t, w.Home().Path("dashboard.json"))
	w.usher("ui", "--print", "--port", address.Port())
	status, _ = owner.request(http.MethodGet, base, "")
	require.Equal(t, http.StatusUnauthorized, status)
}
