package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const leadName = "lead"

// Lead is a lead's seat, as opened or as it would be.
type Lead struct {
	Seat     string `json:"seat"`
	Launch   string `json:"launch"`
	Occupant string `json:"occupant"`
	// Session is the conversation to go on with, on a resume.
	Session string `json:"session,omitempty"`
	// Harness is the one that holds that conversation. Only a preview says.
	Harness string `json:"-"`
}

// PreviewLead says which seat OpenLead would take, and changes nothing.
func (f *Fleet) PreviewLead(ctx context.Context, c Caller, req wire.LeadRequest) (Lead, error) {
	return read(ctx, f, func(t txn) (Lead, error) {
		seat, err := t.chooseLeadSeat(c, req)
		lead := Lead{Seat: seat.Name}
		if req.Resume {
			lead.Session, lead.Harness = t.Occupant(seat.OccupantID).Session, t.Launch(seat.LaunchID).Harness
		}
		return lead, err
	})
}

// OpenLead seats a lead. The launch comes with its ids, and already claimed by the calling process.
func (f *Fleet) OpenLead(ctx context.Context, c Call, req wire.LeadRequest, l ledger.Launch, recipe ledger.Recipe) (Lead, error) {
	return once(ctx, f, c, func(t txn) (Lead, string, error) {
		seat, err := t.chooseLeadSeat(c.Caller, req)
		if err == nil && seat.ID == "" {
			seat, err = t.newSeat(seat)
		}
		if err != nil {
			return Lead{}, "", err
		}
		if !req.Resume {
			t.vacate(seat, "a new lead has its seat")
			t.occupy(&seat, ledger.Occupant{ID: l.OccupantID})
		}
		t.PutRecipe(seat.OccupantID, recipe)
		t.addLaunch(&seat, &l)
		t.Record(ledger.Event{Kind: "lead_opened", Ref: seat.ID, SeatID: seat.ID, Detail: l.Harness})
		return Lead{Seat: seat.Name, Launch: l.ID, Occupant: l.OccupantID, Session: t.Occupant(l.OccupantID).Session}, seat.ID, nil
	})
}

// chooseLeadSeat returns a seat with no id if it has yet to be made.
func (t txn) chooseLeadSeat(c Caller, req wire.LeadRequest) (ledger.Seat, error) {
	if !c.IsOwner() {
		return ledger.Seat{}, schemas.NotAllowed.Errorf("only the owner opens a lead").WithHint("Run this from a shell of your own, without --as.")
	}
	if req.Seat != "" {
		return t.namedLeadSeat(c, req)
	}
	if req.Resume {
		return t.lastOfflineLead(c)
	}
	if seat := t.leadSeatNamed(c.Workspace, leadName); !req.New && seat.Kind == schemas.SeatLead && !t.Launch(seat.LaunchID).Live() && t.checkHere(seat) == nil {
		return seat, nil
	}
	return t.freeLeadSeat(c.Workspace, leadName), nil
}

// freeLeadSeat is a seat yet to be made, with a number after its name if that is taken.
func (t txn) freeLeadSeat(workspace, name string) ledger.Seat {
	seat := t.leadSeatNamed(workspace, name)
	for n := 2; seat.ID != ""; n++ {
		seat = t.leadSeatNamed(workspace, fmt.Sprintf("%s-%d", name, n))
	}
	return seat
}

func (t txn) leadSeatNamed(workspace, name string) ledger.Seat {
	holders := t.OpenSeatsNamed(name)
	if i := slices.IndexFunc(holders, func(s ledger.Seat) bool { return s.Workspace == workspace || s.Workspace == "" }); i >= 0 {
		return holders[i]
	}
	return ledger.Seat{Name: name, Kind: schemas.SeatLead, Workspace: workspace}
}

func (t txn) namedLeadSeat(c Caller, req wire.LeadRequest) (ledger.Seat, error) {
	name, err := cleanName(req.Seat)
	if err != nil {
		return ledger.Seat{}, err
	}
	seat := t.leadSeatNamed(c.Workspace, name)
	switch l := t.Launch(seat.LaunchID); {
	case seat.Kind != schemas.SeatLead:
		return seat, schemas.NameTaken.Errorf("%s is the name of the %s's seat, not a lead's", name, seat.Kind).WithHint("Choose another name.")
	case t.checkHere(seat) != nil:
		return seat, schemas.AsError(t.checkHere(seat)).WithHint("Open it there, or choose another name.")
	case l.Live():
		return seat, schemas.SeatOccupied.Errorf("%s has been %s", name, t.known(seat)).
			WithHint("Go to it with `usher attach %s`, or open another lead with --new.", name)
	case req.Resume && t.Occupant(seat.OccupantID).Session == "":
		return seat, nothingToResume()
	}
	return seat, nil
}

func (t txn) lastOfflineLead(c Caller) (ledger.Seat, error) {
	var last ledger.Seat
	var lastExit ledger.Time
	for _, seat := range t.OpenSeats() {
		if seat.Kind != schemas.SeatLead || seat.Workspace != c.Workspace || t.Occupant(seat.OccupantID).Session == "" || t.checkHere(seat) != nil {
			continue
		}
		if exit := t.Launch(seat.LaunchID).EndedAt; exit > lastExit {
			last, lastExit = seat, exit
		}
	}
	if last.ID == "" {
		return last, nothingToResume()
	}
	return last, nil
}

func nothingToResume() error {
	return schemas.NotFound.Errorf("no offline lead of this workspace has a conversation to resume").
		WithHint("Leave out --resume. `usher seats` shows the leads that are running.")
}
