package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

var (
	reportStatuses = []schemas.ReportStatus{schemas.ReportProgress, schemas.ReportQuestion, schemas.ReportDone, schemas.ReportFailed}
	endings        = map[schemas.ReportStatus]schemas.HandoffState{schemas.ReportDone: schemas.HandoffDone, schemas.ReportFailed: schemas.HandoffFailed}
)

// MessageLead stores a report for whoever gave the work: a seat, whatever has become of its occupant or the pair's channel.
// Done or failed ends the handoff that it is about.
func (f *Fleet) MessageLead(ctx context.Context, c Call, req schemas.MessageLeadRequest) (schemas.SendResult, error) {
	result, err := f.readResult(ctx, c.Caller, req.Message)
	if err != nil {
		return schemas.SendResult{}, err
	}
	res, err := f.storeReport(ctx, c, req, result)
	if schemas.CodeOf(err) == schemas.ResultMismatch {
		err = cmp.Or(f.countRefusedResult(ctx, c), err)
	}
	return res, err
}

func (f *Fleet) storeReport(ctx context.Context, c Call, req schemas.MessageLeadRequest, r result) (schemas.SendResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.SendResult, ref string, err error) {
		m := ledger.Message{SenderID: c.Seat.ID, CallID: c.ID, Kind: schemas.KindReport, Status: cmp.Or(schemas.ReportStatus(fold(string(req.Status))), schemas.ReportProgress)}
		if !slices.Contains(reportStatuses, m.Status) {
			return res, "", schemas.InvalidArgument.Errorf("a report has no status %.40q", req.Status).WithHint("Choose progress, question, done or failed.")
		}
		h, err := t.reportedOn(c.Caller, req.Handoff)
		if err != nil {
			return res, "", err
		}
		to := t.Seat(cmp.Or(h.FromID, c.Seat.LeadID))
		if to.EndedAt != 0 {
			to = t.Seat(t.leadOf(c.Seat))
		}
		if to.ID == "" {
			return res, "", schemas.NoLead.Errorf("%s has no lead to report to, and no open handoff", c.Seat.Name).WithHint("Write to a seat by its name instead.")
		}
		if m.Body, err = cleanBody("message", req.Message); err != nil {
			return res, "", err
		}
		if err := t.holdToSchema(c, h, r, &m); err != nil {
			return res, "", err
		}

		m.Ref, m.Worktree.V = h.ID, c.Worktree
		m = t.post(t.channel(c.Seat.ID, to.ID), m)
		res = t.sendDirect(c, m, to, routing{})
		if m.Status != schemas.ReportProgress {
			res.Next = "End your turn. Anything more for you will wake you."
		}
		if ending, ends := endings[m.Status]; ends && h.Open() {
			h.ResultID, res.HandoffID = m.ID, h.ID
			t.endHandoff(h, ending, "it reported "+string(m.Status))
		}
		return res, m.ID, nil
	})
}

// reportedOn is the handoff that a report is about. Unless it is named, that is the oldest that the seat has been shown,
// and last the hire itself. While its lead awaits an answer, another seat's handoff must be named.
func (t txn) reportedOn(c Caller, ref string) (ledger.Handoff, error) {
	if ref != "" {
		h, err := t.handoff(c, ref)
		if err == nil && (h.SeatID != c.Seat.ID || h.State == schemas.HandoffWaiting) {
			err = schemas.NotAllowed.Errorf("the handoff %s has not been given to you", h.ID).WithHint("Leave it out, or name one of your own.")
		}
		return h, err
	}
	open := slices.DeleteFunc(t.OpenHandoffsTo(c.Seat.ID), func(h ledger.Handoff) bool {
		unseen := t.Launch(c.Seat.LaunchID).Wakeable && t.Delivery(t.Message(h.MessageID), h.SeatID).State == schemas.DeliveryStored
		return h.State == schemas.HandoffWaiting || unseen || h.FromID != c.Seat.LeadID && t.Occupant(c.Seat.OccupantID).OwesReport
	})
	if open = prefer(open, func(h ledger.Handoff) bool { return h.ThreadID != "" }); len(open) > 0 {
		return open[0], nil
	}
	return ledger.Handoff{}, nil
}
