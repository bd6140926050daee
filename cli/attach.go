package cli

import (
	"fmt"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func (a *app) attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach NAME",
		Short: "Go to a seat's pane",
		Long:  "Go to a seat's pane. With --json, print the command that would.",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			res, err := client.Do(a.ctx, a.daemon, wire.Attach, "", schemas.PeekRequest{Seat: args[0]})
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(res)
			}
			return a.become(res.Argv...)
		},
	}
}

func (a *app) peekCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "peek NAME",
		Short: "Print a seat's screen or log",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return ask(a, schemas.Peek, schemas.PeekRequest{Seat: args[0]}, func(s *screen, res schemas.PeekResult) { s.line("%s", res.Screen) })
		},
	}
}

// become replaces this process with another program, and returns only if it cannot.
func (a *app) become(argv ...string) error {
	return fmt.Errorf("run %s: %w", argv[0], syscall.Exec(argv[0], argv, a.daemon.Env))
}
