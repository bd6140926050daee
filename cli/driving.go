package cli

import "github.com/spf13/cobra"

func (a *app) drivingCommands() []*cobra.Command { return nil }
