package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

func (a *app) landingsCommand() *cobra.Command {
	var req schemas.ListLandingsRequest
	cmd := &cobra.Command{
		Use:     "landings [NAME]",
		Short:   "List the work that is on its way to a branch, or show each attempt of one worker's",
		Example: "  usher landings --all\n  usher landings api",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return ask(a, schemas.ShowLanding, schemas.HandoffRef{Handoff: args[0]}, renderLanding)
			}
			return ask(a, schemas.ListLandings, req, renderLandings)
		},
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "include those that have ended")
	pagingFlags(cmd, &req.Paging)
	change := func(use, short string, op schemas.Op[schemas.HandoffRef, schemas.LandingStatus]) *cobra.Command {
		return a.changing(&cobra.Command{
			Use: use, Short: short, Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				return tell(a, op, schemas.HandoffRef{Handoff: args[0]})
			},
		})
	}
	cmd.AddCommand(
		change("retry NAME", "Give work that did not land more attempts, or try held work again", schemas.RetryLanding),
		change("cancel NAME", "Keep work from landing, and end its check", schemas.CancelLanding),
		a.approveLandingCommand())
	return cmd
}

func (a *app) approveLandingCommand() *cobra.Command {
	var req schemas.ApproveLandingRequest
	cmd := &cobra.Command{
		Use: "approve NAME", Short: "Let work land although it changes a protected file", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			req.Handoff = args[0]
			return tell(a, schemas.ApproveLanding, req)
		},
	}
	cmd.Flags().StringVar(&req.Commit, "commit", "", "refuse unless the work that waits is at this `commit`")
	return a.changing(cmd)
}

func (a *app) revertCommand() *cobra.Command {
	return a.changing(&cobra.Command{
		Use:     "revert NAME",
		Short:   "Undo a worker's last landing, through the same check and queue",
		Example: "  usher revert api",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return tell(a, schemas.Revert, schemas.HandoffRef{Handoff: args[0]})
		},
	})
}

func landFlags(cmd *cobra.Command, opt *schemas.LandOptions) {
	cmd.Flags().BoolVar(&opt.Land, "land", false, "check and merge its commits once it is done; implies a worktree")
	cmd.Flags().BoolVar(&opt.PR, "pr", false, "land by a pull request, whatever landing.via says; implies --land")
	cmd.Flags().StringVar(&opt.Into, "into", "", "the `branch` to land on (default: the one you are on)")
	cmd.Flags().BoolVar(&opt.Review, "review", false, "have a fresh agent approve the work before it lands")
	cmd.Flags().StringVar(&opt.Reviewer, "reviewer", "", "the reviewer's `profile`, or owner for you; implies --review")
	cmd.Flags().BoolVar(&opt.Keep, "keep", false, "keep the worker and its worktree once its work has landed")
}

func renderLandings(s *screen, page schemas.Page[schemas.LandingStatus]) {
	placedTable(s, page.Items, "No work is on its way to land.", "SEAT STATE FOR INTO ATTEMPTS COMMIT",
		func(l schemas.LandingStatus) string { return l.Workspace },
		func(l schemas.LandingStatus) []string {
			state := string(l.State)
			if l.Undoes != "" {
				state = "revert " + state
			}
			if l.Held != "" {
				state += " (held: " + string(l.Held) + ")"
			}
			where := cmp.Or(fmt.Sprintf("%.10s", l.Commit), l.URL)
			return []string{l.Seat, state, ago(l.Since), l.Into, fmt.Sprint(l.Attempts), where}
		})
	s.more(page.NextCursor)
}

func renderLanding(s *screen, l schemas.LandingStatus) {
	s.guidance(l.Guidance)
	if l.URL != "" {
		s.line("Pull request: %s", l.URL)
	}
	if l.HeldLog != "" {
		s.line("Log: %s", text.FileName(l.HeldLog))
	}
	for _, attempt := range l.AttemptLog {
		s.line("\nAttempt %d, %s ago", attempt.Number, ago(attempt.At))
		if attempt.Commit != "" {
			s.line("  Commit: %.10s", attempt.Commit)
		}
		if attempt.Retries > 0 {
			s.line("  Check: %s, after %s", attempt.Verdict, text.Count(attempt.Retries, "failure"))
		} else if attempt.Verdict != "" {
			s.line("  Check: %s", attempt.Verdict)
		}
		if attempt.Log != "" {
			s.line("  Log: %s", text.FileName(attempt.Log))
		}
		if attempt.Reviewed {
			s.line("  Review: approved")
		}
		if attempt.Fault != "" {
			s.line("  Fault: %s", text.Line(attempt.Reason))
		}
		if attempt.Findings != "" {
			s.line("%s", text.Inert(attempt.Findings))
		}
	}
	if l.CallID != "" {
		s.line("\nCall: %s", l.CallID)
	} else {
		s.line("\nHandoff: %s", l.HandoffID)
	}
}
