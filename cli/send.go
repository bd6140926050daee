package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/schemas"
)

func (a *app) sendCommand() *cobra.Command {
	var req schemas.SendRequest
	cmd := &cobra.Command{
		Use:     "send --seat NAME (--body TEXT | --file F | --stdin)",
		Short:   "Send a message",
		Example: "  usher send --seat reviewer --body \"Look at the tests too.\"\n  git diff | usher send --seat reviewer --stdin",
		Args:    cobra.NoArgs,
	}
	body := bodyFlags(cmd)
	cmd.Flags().StringVar(&req.Seat, "seat", "", "the `seat` to write to")
	cmd.Flags().BoolVar(&req.Occupant, "occupant", false, "for the seat's present occupant alone; it expires if that never runs again")
	cmd.MarkFlagsOneRequired("seat")
	cmd.MarkFlagsOneRequired("body", "file", "stdin")
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		if req.Body, err = body.read(a.stdin); err == nil {
			_, err = call(a, schemas.Send, req, renderSent)
		}
		return err
	}
	return a.changing(cmd)
}

func (a *app) reportCommand() *cobra.Command {
	var req schemas.MessageLeadRequest
	cmd := &cobra.Command{
		Use:     "report (TEXT | --body TEXT | --file F | --stdin)",
		Short:   "As a worker, report to your lead",
		Example: "  usher report --status done --body \"All 212 tests pass.\"",
	}
	body := bodyFlags(cmd)
	cmd.Flags().StringVar((*string)(&req.Status), "status", "", "progress (default), question, done or failed")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if flagged := cmd.Flags().Changed("body") || body.file != "" || body.stdin; flagged == (len(args) > 0) {
			return schemas.Usage.Errorf("give the report in one way").WithHint("Use TEXT, --body, --file or --stdin.")
		}
		body.text += strings.Join(args, " ")
		if req.Message, err = body.read(a.stdin); err == nil {
			_, err = call(a, schemas.MessageLead, req, renderSent)
		}
		return err
	}
	return a.changing(cmd)
}

func renderSent(s *screen, res schemas.SendResult) {
	s.line("Stored as %s (%s). %s", res.MessageID, res.State, res.Summary)
}
