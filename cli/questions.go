package cli

import "github.com/spf13/cobra"

func (a *app) questionCommands() []*cobra.Command { return nil }
