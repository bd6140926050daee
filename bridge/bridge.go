// Package bridge is Usher's MCP server. It keeps nothing but a journal: each tool call is one request to the daemon.
package bridge

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/mark3labs/mcp-go/server"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/journal"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// callsAtOnce is above the number of workers that a lead hires in one reply.
const callsAtOnce = 32

type bridge struct {
	daemon *client.Client
	calls  journal.Journal
	in     *input
	out    *output
}

// Main runs usher-mcp, and returns its exit status.
func Main() int {
	seat := flag.String("seat", "", "act as this `seat`; for the owner's own MCP clients")
	worker := flag.Bool("worker", false, "list a worker's tools")
	mayHire := flag.Bool("may-hire", false, "list a lead's tools as well")
	flag.Parse()
	if err := run(context.Background(), *seat, *worker, *mayHire || !*worker); err != nil {
		failure := schemas.AsError(err)
		fmt.Fprintf(os.Stderr, "usher: %s\n%s\n", failure.Message, failure.Hint)
		return 1
	}
	return 0
}

func run(ctx context.Context, seat string, worker, mayHire bool) error {
	daemon, err := client.New()
	if err != nil {
		return err
	}
	failpoint.Watch(daemon.Home.Dir)
	b := &bridge{daemon: daemon, calls: journal.Commands(daemon.Home), in: &input{from: os.Stdin}, out: &output{to: os.Stdout}}
	switch {
	case seat != "":
		daemon.Origin.As = seat
		me, err := client.Do(ctx, daemon, wire.Whoami, "", struct{}{})
		if err != nil {
			return err
		}
		// The id stays this seat's, even if another takes its name.
		daemon.Origin.As, worker, mayHire = me.SeatID, me.Kind == schemas.SeatWorker, me.MayHire
	case ids.Plain(daemon.Origin.Launch):
		// The daemon is not asked anything yet: a slow start would miss the agent's first request.
		daemon.Origin.Bridge, daemon.Origin.Secret = true, daemon.Env.Get(environ.Secret)
		b.calls = journal.Bridge(daemon.Home, daemon.Origin.Launch)
	default:
		return schemas.Usage.Errorf("this MCP server has no seat to act for").
			WithHint("Start the agent with `usher claude`. For another client: `usher seat create NAME`, then `usher mcp --seat NAME`.")
	}

	mcp := server.NewMCPServer("usher", build.Version(), server.WithToolCapabilities(false), server.WithRecovery())
	mcp.AddTools(b.tools(worker, mayHire)...)
	stdio := server.NewStdioServer(mcp)
	server.WithWorkerPoolSize(callsAtOnce)(stdio)
	return stdio.Listen(ctx, b.in, b.out)
}

func (b *bridge) tools(worker, mayHire bool) []server.ServerTool {
	tools := b.mailTools()
	if worker {
		tools = append(tools, b.workerTools()...)
	}
	if mayHire {
		tools = append(tools, b.leadTools()...)
	}
	return tools
}
