package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

func TestTheDashboardSaysWhenTheDaemonDoesNotAnswer(t *testing.T) {
	long(t)
	w := newWorld(t)
	w.script("w", "echo ON-SCREEN; exec sleep 600")
	d := w.openDashboard()
	d.open("fleet")
	d.see(".seat .name", "w")
	d.openASeatWithNoDaemon()
	d.noticeAHungDaemon()
	d.writeThroughAFailingProxy()
}

// queueMessage writes to the seat whose page is open, while the daemon does not answer.
func (d dashboard) queueMessage(body string) {
	d.t.Helper()
	d.click(".composer textarea", "")
	d.must(d.page.Press(body))
	d.click(".composer button", "Send")
	d.see(".banner.queued", "1 action queued (send)")
	d.see(".status", "no answer")
}

// arrivesOnce waits for the page to recover, and for the one message that was queued.
func (d dashboard) arrivesOnce(body string) {
	d.t.Helper()
	d.see(".status", "live")
	d.must(d.page.Await(`!document.querySelector(".banner, .toast.bad")`))
	d.must(d.page.Await(`document.querySelector("textarea").value === ""`))
	require.Equal(d.t, 1, strings.Count(d.usher("read", "@w"), body))
}

func (d dashboard) openASeatWithNoDaemon() {
	d.usher("daemon", "stop")
	d.see(".banner", "not answering")
	d.click(".seat .name", "w")
	d.see("h1", "w")
	d.see(".strip", "ON-SCREEN")
	d.see(".pane .empty", "The daemon is not answering")
	d.queueMessage("While stopped.")
	d.passesAxe()
	d.usher("daemon", "start")
	d.see(".terminal", "ON-SCREEN")
	d.arrivesOnce("While stopped.")
}

func (d dashboard) noticeAHungDaemon() {
	daemon := d.daemon()
	daemon.Signal(syscall.SIGSTOP)
	defer daemon.Signal(syscall.SIGCONT)
	d.queueMessage("While hung.")
	d.see(".terminal", "ON-SCREEN")
	daemon.Signal(syscall.SIGCONT)
	d.arrivesOnce("While hung.")
}

func (d dashboard) writeThroughAFailingProxy() {
	link, err := url.Parse(get[schemas.UILink](d.world, "ui").Link)
	d.must(err)
	daemon := &url.URL{Scheme: link.Scheme, Host: link.Host}
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(daemon)
		r.Out.Header.Set("Origin", daemon.String()) // the daemon takes no origin but its own
	}}
	var failWith atomic.Int32
	var loseReplies atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := int(failWith.Load()); status != 0 && strings.HasSuffix(r.URL.Path, "/api") {
			if loseReplies.Load() {
				forward.ServeHTTP(httptest.NewRecorder(), r)
			}
			http.Error(w, http.StatusText(status), status)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	d.must(d.page.Visit(proxy.URL + link.RequestURI()))
	d.open("seat/w")
	d.see(".terminal", "ON-SCREEN")

	for _, status := range []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout} {
		failWith.Store(int32(status))
		d.queueMessage(http.StatusText(status))
		failWith.Store(0)
		d.arrivesOnce(http.StatusText(status))
	}

	// A message that got through looks unsent after a reload, and is sent again under its first id.
	loseReplies.Store(true)
	failWith.Store(http.StatusBadGateway)
	d.queueMessage("Unanswered.")
	d.must(d.page.Reload())
	failWith.Store(0)
	d.click(".composer button", "Send")
	d.arrivesOnce("Unanswered.")

	failWith.Store(http.StatusForbidden)
	d.see(".banner", "HTTP status 403")
}
