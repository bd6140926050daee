package cli

import "github.com/spf13/cobra"

func (a *app) transcriptCommands() []*cobra.Command { return nil }
