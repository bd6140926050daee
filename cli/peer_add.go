package cli

import (
	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/schemas"
)

func (a *app) peerAddCommand() *cobra.Command {
	var req schemas.AddPeerRequest
	var allow []string
	cmd := &cobra.Command{
		Use:   "add DESTINATION",
		Short: "Join a machine that ssh reaches",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			req.Destination, req.Allow = args[0], allowances(allow)
			return tell(a, schemas.AddPeer, req)
		},
	}
	cmd.Flags().StringVar(&req.Name, "name", "", "its `name` here (default: its host's)")
	cmd.Flags().StringSliceVar(&allow, "allow", nil, "`what` it may do here besides answering: write, hire or owner")
	_ = cmd.RegisterFlagCompletionFunc("allow", cobra.FixedCompletions(allowanceChoices, cobra.ShellCompDirectiveNoFileComp))
	return a.changing(cmd)
}
