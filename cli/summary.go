package cli

import "github.com/spf13/cobra"

func (a *app) memoryCommands() []*cobra.Command { return nil }
