package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/schemas"
)

func (a *app) dismissCommand() *cobra.Command {
	var req schemas.DismissRequest
	cmd := &cobra.Command{
		Use:   "dismiss (NAME | --all)",
		Short: "End a worker and all that it started, and free its name",
		Args:  nameOrAll(&req.All),
		RunE: func(_ *cobra.Command, args []string) error {
			req.Name = strings.Join(args, "")
			return tell(a, schemas.Dismiss, req)
		},
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "dismiss all your workers; for the owner, every worker")
	return a.changing(cmd)
}
