package daemon

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/install/trial"
	"github.com/usher-fleet/usher/internal/system/build"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Main runs usherd, and returns its exit status. It calls newTemporal once the ledger is open.
func Main(newTemporal func(Resources) Temporal) int {
	h, _ := home.Find(environ.Current()) // if this fails, the flags may still name the folder
	flag.StringVar(&h.Dir, "home", h.Dir, "the state `folder`")
	flag.StringVar(&h.Config, "config", h.Config, "the settings `file`")
	reportFD := flag.Int("report-fd", 0, "a `descriptor` on which to say whether the start succeeded")
	restarts := flag.Int("restarts", 0, "how often this daemon has just restarted itself")
	offline := flag.Bool("offline", false,
		"run the backup, restore or migration that standard input asks for, and exit")
	try := flag.String("try", "", "try this `harness` for the doctor, and exit")
	version := flag.Bool("version", false, "print the version")
	flag.Parse()

	switch {
	case *version:
		fmt.Println(build.Version())
		return 0
	case *try != "":
		return trial.Main(*try)
	case *offline:
		return runOffline(h)
	case *restarts > 0 && (h.Stopped() || h.LastDaemon().Process != proc.Self()):
		return 0 // the daemon was stopped, replaced or removed while it waited to restart
	}
	if *reportFD != 0 {
		syscall.CloseOnExec(*reportFD)
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	d := &daemon{home: h, startedAt: time.Now().UTC(), restarts: *restarts}
	err := d.start(ctx, newTemporal)
	reportStart(*reportFD, err)
	if err != nil {
		return 1
	}
	d.run(ctx)
	return 0
}

// reportStart tells the client that started the daemon whether the start succeeded.
func reportStart(fd int, err error) {
	var reply wire.Reply
	if err != nil {
		reply.Error = schemas.AsError(err)
		fmt.Fprintf(os.Stderr, "usherd: %s\n%s\n", reply.Error.Message, reply.Error.Hint)
	}
	if fd != 0 {
		pipe := os.NewFile(uintptr(fd), "report")
		_ = json.NewEncoder(pipe).Encode(reply) // the client that asked may have gone
		_ = pipe.Close()
	}
}
