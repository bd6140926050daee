// Package web serves the dashboard: a page, the operations that it calls, and Temporal's own Web
// UI, all behind one login.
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

	"github.com/usher-fleet/usher/internal/fleet/ports"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	loopback = "127.0.0.1"
	// The dashboard picks its port below the ranges of workers, Temporal and the kernel, so that
	// the port is still free after a restart.
	lowestPort, portSpan = 10100, ports.Lowest - 10100
	// portTimeout is how long to wait for the previous daemon to release the port.
	portTimeout   = 2 * time.Second
	headerTimeout = 10 * time.Second
)

var wellFormedPath = regexp.MustCompile(`^/\w+$`)

// Dashboard is the dashboard's HTTP server. It starts to listen when the first link is asked for,
// and listens again in each later daemon until it is closed.
type Dashboard struct {
	// File is where the address and the logins are saved.
	File string
	// Do runs an operation as the owner, or refuses one that is not for the page.
	Do func(context.Context, wire.Request) (json.RawMessage, error)
	// Changed returns a channel that the ledger's next commit closes.
	Changed func() <-chan struct{}
	// Tally counts what needs the owner. It can change with time alone, with no commit.
	Tally func(context.Context) (schemas.Tally, error)
	// Temporal waits for Temporal to be up.
	Temporal func(context.Context) (Temporal, error)
	Log      *slog.Logger

	mu    sync.Mutex
	state state
	// stop is nil while nothing listens.
	stop   func()
	server *http.Server
}

// state is what the dashboard saves in File, for the next daemon.
type state struct {
	Port int `json:"port"`
	// Path is the random prefix of every address. A browser sends a host's cookies to all its
	// ports, but only under their paths, so this keeps the login from any other server on this
	// machine, such as one that an agent is writing.
	Path string `json:"path"`
	// Proxy is the origin at which the owner's own proxy serves the page. It is empty if there is none.
	Proxy  string `json:"proxy,omitempty"`
	Links  passes `json:"links"`
	Logins passes `json:"logins"`
	// Origin is where the owner last asked for a link, and so where the page's calls come from.
	Origin wire.Origin `json:"origin"`
}

func (s state) address() string { return net.JoinHostPort(loopback, strconv.Itoa(s.Port)) }

// link issues a one-time link, which leads through the proxy or else straight to this machine.
func (s *state) link(proxied bool) (link schemas.UILink, err error) {
	secret, expiresAt := s.Links.issue(linkLife, proxied)
	link = schemas.UILink{URL: "http://" + s.address() + s.Path + "/", ExpiresAt: expiresAt}
	if proxied {
		link.URL, link.Upstream = s.Proxy+s.Path+"/", s.address()
	}
	if link.Link = link.URL + "enter?link=" + secret; proxied {
		link.QR, err = drawQR(link.Link)
	}
	return link, err
}

// Reopen listens where the last daemon did, if any link or login is still valid.
func (d *Dashboard) Reopen() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stop != nil {
		return nil
	}
	return d.reopen()
}

func (d *Dashboard) reopen() error {
	saved, err := home.ReadJSON[state](d.File)
	if home.Unreadable(err) {
		return schemas.InvalidConfig.Errorf("cannot read the dashboard's logins: %v", err).
			WithHint("Correct that, or sign every browser out with `usher ui --close`.")
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(saved.Links.unexpired())+len(saved.Logins.unexpired()) == 0 {
		return nil
	}
	if err == nil && (saved.Port == 0 || !wellFormedPath.MatchString(saved.Path)) {
		err = fmt.Errorf("%s holds no address", d.File)
	}
	if err != nil {
		return errors.Join(err, os.Remove(d.File))
	}
	for began := time.Now(); ; time.Sleep(portTimeout / 20) {
		if err = d.listen(saved); err == nil {
			return nil
		}
		if time.Since(began) > portTimeout {
			// Open pages are sending their logins to whatever has the port, so those are no longer safe.
			return errors.Join(err, os.Remove(d.File))
		}
	}
}

// Link returns a one-time link, and starts to listen if the dashboard is not open yet.
func (d *Dashboard) Link(req schemas.UIRequest, from wire.Origin) (link schemas.UILink, err error) {
	proxy, err := proxyOrigin(req.URL)
	if err != nil {
		return link, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stop == nil {
		// A damaged file, or one whose port is taken, has been removed, and is made anew below.
		if err := d.reopen(); schemas.CodeOf(err) == schemas.InvalidConfig {
			return link, err
		}
	}
	// A new port starts with no logins, because open pages go on sending theirs to the old port.
	next := state{Port: req.Port, Path: "/" + strings.ToLower(rand.Text()[:16])}
	switch port := req.Port; {
	case port < 0 || port > 65535:
		err = schemas.InvalidArgument.Errorf("there is no port %d", port).WithHint("Give 1 to 65535, or none.")
	case port != 0 && port != d.state.Port:
		err = d.listen(next)
	case d.stop == nil:
		err = d.listenAnywhere(next)
	}
	if err != nil {
		return link, err
	}
	d.state.Origin = from
	if proxy != "" {
		d.state.setProxy(proxy)
	}
	if link, err = d.state.link(proxy != ""); err != nil {
		return link, err
	}
	return link, d.save()
}

// Close stops listening, and signs every browser out.
func (d *Dashboard) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stop != nil {
		d.stop()
	}
	d.state, d.stop = state{}, nil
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

// Suspend stops serving, and leaves every browser signed in for the next daemon.
func (d *Dashboard) Suspend() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server != nil {
		_ = d.server.Close() // Unlike stop, this leaves the WebSockets, whose closing would sign a page out.
	}
}

// listen starts serving as s describes, and closes any port that was open before.
func (d *Dashboard) listen(s state) error {
	listener, err := net.Listen("tcp", s.address())
	if err != nil {
		return schemas.InvalidArgument.Errorf("the dashboard cannot have port %d: %v", s.Port, errors.Unwrap(err)).
			WithHint("Give another, or none.")
	}
	if d.stop != nil {
		d.stop()
	}
	ctx, cancel := context.WithCancel(context.Background()) // for the WebSockets, which the server does not close
	server := &http.Server{
		Handler: d.guard(d.routes(s.Path)), ReadHeaderTimeout: headerTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	d.server = server
	d.state, d.stop = s, func() {
		_, _ = listener.Close(), server.Close()
		cancel()
	}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	return nil
}
