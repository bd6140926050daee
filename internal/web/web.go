// Package web serves the dashboard: a page, the operations that it calls, and Temporal's own Web UI, all behind one login.
package web

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	loopback = "127.0.0.1"
	// Free ports are looked for below those that Temporal and the kernel pick from, so that one is still free after a restart.
	lowestPort, portSpan = 10000, 10000
	// portPatience lets the daemon before this one finish dying.
	portPatience  = 2 * time.Second
	headerTimeout = 10 * time.Second
)

var wellFormedPath = regexp.MustCompile(`^/\w+$`)

// Dashboard listens only once a link has been asked for, and from then on in every daemon, until it is closed.
type Dashboard struct {
	// File keeps its address and logins.
	File string
	// Do runs an operation as the owner, or refuses one that is not for the page.
	Do func(context.Context, wire.Request) (json.RawMessage, error)
	// Changed is closed by the ledger's next commit.
	Changed func() <-chan struct{}
	// Tally counts what needs the owner, some of which comes and goes with time alone.
	Tally func(context.Context) (schemas.Tally, error)
	// Temporal waits for Temporal to be up.
	Temporal func(context.Context) (Temporal, error)
	Log      *slog.Logger

	mu    sync.Mutex
	state state
	// hangUp is nil while nothing listens.
	hangUp func()
}

// state is what outlasts the daemon.
type state struct {
	Port int `json:"port"`
	// Path starts every address. A browser sends a host's cookies to all its ports, but only under their paths,
	// so this is what keeps the login from any other server on this machine, such as one that an agent is writing.
	Path   string `json:"path"`
	Links  passes `json:"links"`
	Logins passes `json:"logins"`
	// Origin is where the owner last asked for a link, and so where the page's calls come from.
	Origin wire.Origin `json:"origin"`
}

func (s state) url() string { return fmt.Sprintf("http://%s:%d%s/", loopback, s.Port, s.Path) }

// Reopen listens where the last daemon did, if anyone can still come in.
func (d *Dashboard) Reopen() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.hangUp != nil {
		return nil
	}
	return d.reopen()
}

func (d *Dashboard) reopen() error {
	saved, err := home.ReadJSON[state](d.File)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(saved.Links.unexpired())+len(saved.Logins.unexpired()) == 0 {
		return nil
	}
	if err == nil && (saved.Port == 0 || !wellFormedPath.MatchString(saved.Path)) {
		err = fmt.Errorf("%s holds no address", d.File)
	}
	if err != nil {
		return errors.Join(err, os.Remove(d.File))
	}
	for began := time.Now(); ; time.Sleep(portPatience / 20) {
		if err = d.listen(saved); err == nil {
			return nil
		} else if time.Since(began) > portPatience { // whatever has the port is being sent the logins by every open page
			return errors.Join(err, os.Remove(d.File))
		}
	}
}

// Link gives a one-time link, and listens if nothing does yet.
func (d *Dashboard) Link(port int, from wire.Origin) (link schemas.UILink, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.hangUp == nil {
		_ = d.reopen() // what cannot be reopened is made anew
	}
	// No login outlasts its port, since open pages go on sending it there.
	next := state{Port: port, Path: "/" + strings.ToLower(rand.Text()[:16])}
	switch {
	case port < 0 || port > 65535:
		err = schemas.InvalidArgument.Errorf("there is no port %d", port).WithHint("Give 1 to 65535, or none.")
	case port != 0 && port != d.state.Port:
		err = d.listen(next)
	case d.hangUp == nil:
		err = d.listenAnywhere(next)
	}
	if err != nil {
		return link, err
	}
	d.state.Origin = from
	secret, expiresAt := d.state.Links.issue(linkLife)
	return schemas.UILink{URL: d.state.url(), Link: d.state.url() + "enter?link=" + secret, ExpiresAt: expiresAt}, d.save()
}

// Close stops listening, and signs every browser out.
func (d *Dashboard) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.hangUp != nil {
		d.hangUp()
	}
	d.state, d.hangUp = state{}, nil
	return os.RemoveAll(d.File)
}

func (d *Dashboard) save() error {
	data, err := json.Marshal(d.state)
	if err != nil {
		return err
	}
	return home.WriteDurable(d.File, data)
}

func (d *Dashboard) listenAnywhere(s state) (err error) {
	for range 100 {
		s.Port = lowestPort + mathrand.N(portSpan)
		if err = d.listen(s); err == nil {
			break
		}
	}
	return err
}

// listen makes s the dashboard's state, and leaves any other port.
func (d *Dashboard) listen(s state) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(s.Port)))
	if err != nil {
		return schemas.InvalidArgument.Errorf("the dashboard cannot have port %d: %v", s.Port, errors.Unwrap(err)).WithHint("Give another, or none.")
	}
	if d.hangUp != nil {
		d.hangUp()
	}
	ctx, cancel := context.WithCancel(context.Background()) // for the WebSockets, which the server does not close
	server := &http.Server{
		Handler: guard(s.Port, d.routes(s.Path)), ReadHeaderTimeout: headerTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	d.state, d.hangUp = s, func() {
		_, _ = listener.Close(), server.Close()
		cancel()
	}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	return nil
}
