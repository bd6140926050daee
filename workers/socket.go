package workers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"time"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// ioTimeout is for a client to send its request, and to take its reply.
const ioTimeout = 30 * time.Second

func (d *daemon) listen() error {
	path, err := d.home.Socket()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if d.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"}); err != nil {
		return err
	}
	return os.Chmod(path, 0o600)
}

func (d *daemon) serve(ctx context.Context) {
	context.AfterFunc(ctx, func() { _ = d.listener.Close() })
	routes := d.routes()
	for {
		conn, err := d.listener.AcceptUnix()
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			d.note("accept a connection", err)
			pause(ctx, 100*time.Millisecond)
		default:
			go d.converse(ctx, conn, routes)
		}
	}
}

// converse answers one request. If the client or the daemon is going, it says nothing, and a client asks again.
func (d *daemon) converse(ctx context.Context, conn *net.UnixConn, routes routes) {
	defer conn.Close()
	process, err := proc.Peer(conn)
	if err != nil || process == "" {
		d.note("identify a client", err)
		return
	}
	var req wire.Request
	_ = conn.SetReadDeadline(time.Now().Add(ioTimeout))
	if json.NewDecoder(io.LimitReader(conn, wire.MaxRequestBytes)).Decode(&req) != nil {
		return
	}
	peer := fleet.Peer{Process: process, Workspace: home.Workspace(req.Origin.Dir), Origin: req.Origin}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() {
		_ = conn.SetReadDeadline(time.Time{})
		_, _ = io.Copy(io.Discard, conn)
		hangUp()
	}()

	began := time.Now()
	failpoint.Reach(req.Op + "-received")
	var reply wire.Reply
	reply.Result, err = d.answer(ctx, routes, peer, req)
	failpoint.Reach(req.Op + "-handled")
	if err != nil && ctx.Err() != nil {
		return
	}
	if _, known := routes[req.Op]; known {
		d.account(req, schemas.CodeOf(err), time.Since(began))
	}
	if err != nil {
		switch reply = (wire.Reply{Error: schemas.AsError(err)}); {
		case reply.Error.Code == schemas.Internal:
			d.note("serve "+req.Op, err)
		case reply.Error.Code == schemas.UnknownCaller && req.Origin.Launch != "":
			d.note("record a refusal", d.fleet.RecordRefusal(ctx, req.Origin.Launch, reply.Error.Message))
		}
	}
	_ = conn.SetWriteDeadline(time.Now().Add(ioTimeout))
	_ = json.NewEncoder(conn).Encode(reply)
}

func dispatch(ctx context.Context, routes routes, peer fleet.Peer, req wire.Request) (_ json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil { // one request's bug must not take down every agent's mail
			err = errors.Join(fmt.Errorf("panic: %v", cause), errors.New(string(debug.Stack())))
		}
	}()
	if req.Upgrade != "" && build.Newer(req.Upgrade, build.Version()) {
		return nil, wire.Outdated.Errorf("the daemon is version %s", build.Version())
	}
	route, ok := routes[req.Op]
	if !ok {
		return nil, schemas.Unsupported.Errorf("the daemon, version %s, has no operation %.40q", build.Version(), req.Op).
			WithHint("Install Usher again, which puts all its programs of one version in place.")
	}
	return route.handle(ctx, peer, req)
}
