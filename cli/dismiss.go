package cli

import (
	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/schemas"
)

func (a *app) dismissCommand() *cobra.Command {
	var req schemas.DismissRequest
	cmd := &cobra.Command{
		Use:   "dismiss (NAME | --all)",
		Short: "End a worker and all that it started, and free its name",
		Args: func(cmd *cobra.Command, args []string) error {
			if req.All {
				return cobra.MaximumNArgs(0)(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if !req.All {
				req.Name = args[0]
			}
			return tell(a, schemas.Dismiss, req)
		},
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "dismiss all your workers; for the owner, every worker")
	return a.changing(cmd)
}
