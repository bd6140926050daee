package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// leadCommands has a command for each harness that can lead.
func (a *app) leadCommands() []*cobra.Command {
	return []*cobra.Command{a.leadCommand("claude", "Claude Code", "--model opus"), a.leadCommand("codex", "Codex", "--sandbox workspace-write")}
}

func (a *app) leadCommand(harness, title, exampleArgs string) *cobra.Command {
	req := wire.LeadRequest{Harness: harness}
	cmd := &cobra.Command{
		Use:   harness + " [-- ARGS]",
		Short: "Run " + title + " in this terminal, as a lead",
		Long: "Run " + title + " in this terminal, as a lead. Your own settings stay unedited and in force.\n" +
			"It takes this workspace's lead seat, or a fresh one if an agent runs there.",
		Example: fmt.Sprintf("  usher %[1]s\n  usher %[1]s --resume\n  usher %[1]s --seat backend -- %s", harness, exampleArgs),
		Args:    beforeDash(cobra.NoArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			req.Args = args
			return a.runLead(req)
		},
	}
	cmd.Flags().StringVar(&req.Seat, "seat", "", "take or make the lead seat with this `name`")
	cmd.Flags().BoolVar(&req.New, "new", false, "make a fresh lead seat")
	cmd.Flags().BoolVar(&req.Resume, "resume", false, "go on with the seat's last conversation")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "print the command and its files, and start nothing")
	profileFlags(cmd, &req.Profile, &req.MCPServers)
	cmd.MarkFlagsMutuallyExclusive("seat", "new")
	cmd.MarkFlagsMutuallyExclusive("resume", "new")
	return a.changing(cmd)
}

func (a *app) runLead(req wire.LeadRequest) error {
	id, err := a.newCall()
	if err != nil {
		return err
	}
	lead, err := client.Do(a.ctx, a.daemon, wire.OpenLead, id, req)
	if err != nil {
		return err
	}
	if !req.DryRun {
		return a.launch(a.daemon.Home.Launch(lead.Launch))
	}
	return show(a, lead.Plan, func(s *screen, plan schemas.LeadPlan) {
		s.line("# the seat %s, in %s\n%s", plan.Seat, plan.Workspace, text.ShellWords(plan.Argv...))
		if plan.Server != nil {
			s.line("\n# its server\n%s", text.ShellWords(plan.Server...))
		}
		for _, file := range plan.Files {
			s.line("\n# %s\n%s", file.Path, file.Content)
		}
	})
}
