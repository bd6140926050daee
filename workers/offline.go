package workers

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/usher-fleet/usher/internal/backup"
	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/node"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// runOffline answers the one request on standard input, and serves nothing.
func runOffline(h home.Home) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	var reply wire.Reply
	result, err := answerOffline(ctx, h, os.Stdin)
	if reply.Result = result; err != nil {
		reply.Error = schemas.AsError(err)
	}
	if json.NewEncoder(os.Stdout).Encode(reply) != nil || err != nil {
		return 1
	}
	return 0
}

func answerOffline(ctx context.Context, h home.Home, in io.Reader) (_ json.RawMessage, err error) {
	var req wire.Request
	if err := json.NewDecoder(in).Decode(&req); err != nil {
		return nil, err
	}
	if err := h.Create(); err != nil {
		return nil, err
	}
	failpoint.Watch(h.Dir)
	k := backup.Keeper{Home: h, Daemon: &client.Client{Home: h}}
	if k.Settings, err = config.Load(h.Config); err != nil {
		return nil, err
	}
	if k.Node, err = node.ID(h); err != nil {
		return nil, err
	}
	return dispatch(ctx, offlineRoutes(k), fleet.Peer{}, req)
}

func offlineRoutes(k backup.Keeper) routes {
	r := routes{}
	forAnyone(r, schemas.Backup, k.Backup)
	forAnyone(r, schemas.Restore, k.Restore)
	forAnyone(r, schemas.Migrate, k.Migrate)
	return r
}

// forAnyone routes an operation whose caller could open the ledger itself.
func forAnyone[Req, Res any](r routes, op schemas.Op[Req, Res], handle func(context.Context, Req) (Res, error)) {
	forProcess(r, op, func(ctx context.Context, _ fleet.Peer, args Req) (Res, error) { return handle(ctx, args) })
}
