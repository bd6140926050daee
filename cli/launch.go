package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/launcher"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

func (a *app) launchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:    "launch FOLDER",
		Short:  "Claim a launch and run its harness; hosts run this",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		// Skip the root's setup, because a pane has its host's environment, which may name no state folder.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE:             func(_ *cobra.Command, args []string) error { return a.launch(args[0]) },
	}
	cmd.AddCommand(&cobra.Command{
		Use:    "job FOLDER",
		Short:  "Claim a job, such as a set-up command, and run it; the daemon runs this",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return launcher.RunJob(a.ctx, args[0]) },
	}, &cobra.Command{
		Use:    "log FILE",
		Short:  "Copy the input to a capped log; launchers run this",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return launcher.WriteLog(args[0], a.stdin) },
	}, &cobra.Command{
		Use:    "trust LIST FOLDER -- PROGRAM...",
		Short:  "Ask whether to trust a folder, and then run a harness; launchers run this",
		Hidden: true,
		Args:   cobra.MinimumNArgs(3),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.askTrust(harness.TrustList(args[0]), args[1], args[2:])
		},
	})
	return cmd
}

// askTrust is the dialog of a harness that has no folder trust. On a yes, this process becomes the harness.
func (a *app) askTrust(list harness.TrustList, folder string, argv []string) error {
	person := a.terminalInput()
	question := fmt.Sprintf("%s runs a folder's plugins and MCP servers unasked. A yes is kept in\n%s,\n"+
		"and covers the worktrees of a repository too.\n\n  %s\n\n%s",
		filepath.Base(argv[0]), text.Line(string(list)), text.Line(folder), harness.TrustQuestion)
	if person == nil || !a.confirm(person, question) {
		return schemas.TrustRequired.Errorf("%.300q was not trusted, so nothing was started", folder).
			WithHint("Answer y in a terminal, or add its path as a line of %s.", list)
	}
	if err := list.Add(folder); err != nil {
		return err
	}
	_, _ = fmt.Fprint(a.stderr, "\x1b[H\x1b[2J") // a question left on the screen would still count as open
	return fmt.Errorf("run %s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
}

func (a *app) launch(dir string) error {
	status, err := launcher.Run(a.ctx, dir)
	if err != nil {
		return err
	}
	return exitStatus(status)
}
