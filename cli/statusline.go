package cli

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/statusline"
	"github.com/usher-fleet/usher/internal/userfile"
	"github.com/usher-fleet/usher/schemas"
)

func (a *app) statusLineCommand() *cobra.Command {
	var after string
	cmd := &cobra.Command{
		Use:     "statusline",
		Short:   "Print the fleet in one line, or nothing if the daemon does not run; it reads a file, and calls nothing",
		Example: "  usher statusline install\n  tmux set -g status-right '#(usher statusline)'",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if after != "" && !a.json {
				a.printOutputOf(after)
			}
			return show(a, schemas.StatusLine{Line: a.daemon.Home.StatusLine()}, func(s *screen, status schemas.StatusLine) {
				if status.Line != "" {
					s.line("%s", status.Line)
				}
			})
		},
	}
	cmd.Flags().StringVar(&after, "after", "", "first run this shell `command`, with the same input, and print its output")

	var chain bool
	install := &cobra.Command{
		Use: "install", Short: "Show the line in Claude Code; a status line that is there is never replaced", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			usher, err := build.Program("usher")
			if err != nil {
				return err
			}
			return a.editStatusLines(func(f userfile.File) (statusline.Plan, error) { return statusline.Install(f, usher, chain) })
		},
	}
	install.Flags().BoolVar(&chain, "chain", false, "keep the status line that is there, and add Usher's under it")
	cmd.AddCommand(a.changing(install), a.changing(&cobra.Command{
		Use: "uninstall", Short: "Put Claude Code's status line back as it was", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.editStatusLines(statusline.Uninstall) },
	}))
	return cmd
}

// printOutputOf shows the person's own status line, colours and all. Its failure does not cost them Usher's.
func (a *app) printOutputOf(command string) {
	cmd := exec.CommandContext(a.ctx, "/bin/sh", "-c", command)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = a.stdin, a.stderr, 100*time.Millisecond
	if out, _ := cmd.Output(); len(out) > 0 {
		_, _ = fmt.Fprintln(a.stdout, strings.TrimRight(string(out), "\n"))
	}
}

// editStatusLines changes the settings of every account, or else of none.
func (a *app) editStatusLines(plan func(userfile.File) (statusline.Plan, error)) error {
	if _, err := a.newCall(); err != nil {
		return err
	}
	files, err := a.claudeSettings()
	if err != nil {
		return err
	}
	plans := make([]statusline.Plan, len(files))
	for i, path := range files {
		if plans[i], err = plan(userfile.At(a.daemon.Home, path)); err != nil {
			return err
		}
	}
	var page schemas.Page[schemas.StatusLineChange]
	for _, p := range plans {
		if err := p.Apply(); err != nil {
			return err
		}
		page.Items = append(page.Items, schemas.StatusLineChange{Path: p.Path, Changed: p.Needed(), Guidance: schemas.Guidance{Summary: p.Summary}})
	}
	return show(a, page, func(s *screen, page schemas.Page[schemas.StatusLineChange]) {
		for _, change := range page.Items {
			s.line("%s: %s", change.Path, change.Summary)
		}
	})
}

func (a *app) claudeSettings() ([]string, error) {
	dir, err := filepath.Abs(cmp.Or(a.daemon.Env.Get("CLAUDE_CONFIG_DIR"), filepath.Join(a.daemon.Env.Get("HOME"), ".claude")))
	return []string{filepath.Join(dir, "settings.json")}, err
}
