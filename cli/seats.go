package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/schemas"
)

func (a *app) seatsCommand() *cobra.Command {
	var req schemas.ListSeatsRequest
	cmd := &cobra.Command{
		Use:   "seats",
		Short: "List the fleet",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return ask(a, schemas.ListSeats, req, renderSeats) },
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "include seats that ended long ago")
	pagingFlags(cmd, &req.Paging)
	return cmd
}

func renderSeats(s *screen, page schemas.Page[schemas.Seat]) {
	table(s, page.Items, "No seats yet. `usher claude` opens a lead.", "NAME STATE FOR MAIL LEAD RUNS WORKSPACE", func(seat schemas.Seat) []string {
		state, mail := string(seat.State), string(seat.Mail)
		if seat.Detail != "" {
			state += " (" + seat.Detail + ")"
		}
		if seat.Waiting > 0 {
			mail += fmt.Sprintf(", %d waiting", seat.Waiting)
		}
		return []string{seat.Name, state, ago(seat.Since), mail, seat.Lead, strings.Trim(seat.Harness+"/"+seat.Host, "/"), seat.Workspace}
	})
	s.more(page.NextCursor)
}

func (a *app) seatCommand() *cobra.Command {
	var req schemas.CreateSeatRequest
	create := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a seat for a script or another MCP client",
		Example: "  usher seat create ci\n  usher --as ci send --seat lead --body \"main is red\"",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			req.Name = args[0]
			_, err := call(a, schemas.CreateSeat, req, func(s *screen, seat schemas.Seat) {
				s.line("Made the seat %s in %s. Act as it with --as %[1]s.", seat.Name, seat.Workspace)
			})
			return err
		},
	}
	create.Flags().StringVar(&req.Role, "role", "", "a few words on what it is for")
	return group("seat", "Make seats", a.changing(create))
}
