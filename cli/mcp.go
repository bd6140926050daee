package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/build"
)

func (a *app) mcpCommand() *cobra.Command {
	var seat string
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve a seat's tools to an MCP client, over standard input and output",
		Example: "  usher seat create desktop\n  usher mcp --seat desktop",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			program, err := build.Program("usher-mcp")
			if err != nil {
				return err
			}
			return a.become(program, "--seat="+cmp.Or(seat, a.as))
		},
	}
	cmd.Flags().StringVar(&seat, "seat", "", "the `seat` to act as")
	return cmd
}
