package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// flushGrace is how long a harness is given to write down what it has done.
const flushGrace = time.Second

// offer hands deliveries to a reader. They are delivered only once that is proven.
func (t txn) offer(o ledger.Offer, seat ledger.Seat, mail []ledger.Delivery, via string) {
	o.SeatID, o.State, o.At = seat.ID, ledger.OfferOpen, t.Now()
	t.AddOffer(o)
	request := false
	for _, d := range mail {
		m := t.Message(d.MessageID)
		direct := m.Kind == schemas.KindMessage && t.Thread(m.ThreadID).Pair != ""
		request = request || m.SenderID == seat.LeadID && (direct || m.Kind == schemas.KindAssignment)
		d.State, d.OfferID = schemas.DeliveryOffered, o.ID
		t.SaveDelivery(d)
		t.Record(ledger.Event{Kind: "offered", Ref: m.ID, SeatID: seat.ID, Detail: via})
	}
	// Owed from now, not from the proof, which may come after the worker has answered.
	if request {
		t.requested(seat)
	}
	if l := t.Launch(o.LaunchID); l.ID != "" && t.Work(WakeWork, seat.ID).ID == "" {
		t.queueLocal(WakeWork, seat.ID, l, "mail_offered")
	}
}

// trial is an offer to be looked for in its record.
type trial struct {
	offer   ledger.Offer
	harness string
	// current says that the offer's record is still the conversation that runs in the seat.
	current bool
	// final says that the record was complete before it was read: what is absent now will stay so.
	final   bool
	verdict harness.Verdict
}

// settleOffers looks for a seat's unproven offers in the harness's record, and acts on what it finds.
// Offers that were taken for lost are looked for again, so that a late line cannot cause a double.
func (f *Fleet) settleOffers(ctx context.Context, seatID string) error {
	trials, err := read(ctx, f, func(t txn) ([]trial, error) { return t.trials(seatID), nil })
	if err != nil || len(trials) == 0 {
		return err
	}
	for i := range trials {
		trials[i].verdict = f.Records.Judge(trials[i].harness, trials[i].offer)
	}
	return f.update(ctx, func(t txn) {
		for _, tr := range trials {
			if t.Offer(tr.offer.ID) == tr.offer {
				t.applyVerdict(tr)
			}
		}
	})
}

func (t txn) trials(seatID string) []trial {
	var trials []trial
	settled := func(since ledger.Time) bool { return t.Now().Sub(since).Abs() >= flushGrace }
	for _, o := range slices.Concat(t.OpenOffers(seatID), t.LostOffers(seatID)) {
		if o.LaunchID == "" {
			continue
		}
		made, now := t.Launch(o.LaunchID), t.Launch(t.Seat(seatID).LaunchID)
		atRest := made.AtRest() && settled(made.Since)
		trials = append(trials, trial{
			offer: o, harness: made.Harness,
			current: now.Live() && now.Record == o.Record,
			final:   !made.Live() || settled(o.At) && (atRest || made.Record != o.Record),
		})
	}
	return trials
}

func (t txn) applyVerdict(tr trial) {
	o := tr.offer
	switch {
	case tr.verdict == harness.Shown:
		t.closeOffer(o, ledger.OfferShown)
	case tr.verdict == harness.Unanswered && tr.current:
		if o.State == ledger.OfferLost || tr.final && !o.Unanswered {
			t.reopenOffer(o)
		}
	case o.State == ledger.OfferLost:
	case tr.verdict == harness.Abandoned, tr.final && (o.InRing || tr.verdict != harness.Undecidable):
		t.closeOffer(o, ledger.OfferLost)
	case tr.final:
		t.closeOffer(o, ledger.OfferUncertain)
	}
}

// reopenOffer marks mail that is in the conversation, and needs only a model request to be shown.
func (t txn) reopenOffer(o ledger.Offer) {
	o.State, o.Unanswered = ledger.OfferOpen, true
	t.SaveOffer(o)
	for _, d := range t.Offered(o.ID) {
		if d.State == schemas.DeliveryStored {
			d.State = schemas.DeliveryOffered
			t.SaveDelivery(d)
		}
	}
	t.wakeIfDue(t.Launch(t.Seat(o.SeatID).LaunchID), "mail_unanswered")
}

func (t txn) closeOffer(o ledger.Offer, state ledger.OfferState) {
	o.State = state
	t.SaveOffer(o)
	seat := t.Seat(o.SeatID)
	l := t.Launch(seat.LaunchID)
	for _, d := range t.Offered(o.ID) {
		switch {
		case !slices.Contains([]schemas.DeliveryState{schemas.DeliveryStored, schemas.DeliveryOffered, schemas.DeliveryUncertain}, d.State):
		case state == ledger.OfferShown:
			if !o.NoAck {
				t.acknowledge(d.MessageID, d.SeatID)
			}
			t.settle(d, schemas.DeliveryDelivered, "")
		case state == ledger.OfferUncertain && o.LaunchID == "":
			t.settle(d, schemas.DeliveryUncertain, "until its reader confirms")
		case state == ledger.OfferUncertain:
			t.settle(d, schemas.DeliveryUncertain, "nothing shows whether it was seen")
		default:
			t.restore(d, seat, l)
		}
	}
	if state == ledger.OfferLost {
		// The seat may have ended, or its occupant changed, while this mail was out.
		t.returnMail(seat, "its recipient has gone", "", func(d ledger.Delivery) bool {
			return seat.EndedAt != 0 || d.OccupantID != "" && d.OccupantID != seat.OccupantID
		})
		t.wakeIfDue(l, "offer_lost")
	}
	if state == ledger.OfferShown && l.Rings > 1 {
		l.Rings = 1
		t.SaveLaunch(l)
	}
	if l.Live() {
		t.watchIfDue(l)
	}
}

// restore puts mail that provably was not shown back in its inbox.
func (t txn) restore(d ledger.Delivery, seat ledger.Seat, l ledger.Launch) {
	t.Signal(HeldMailWork, d.MessageID, "offer_lost")
	if !l.Live() {
		t.hold(&d, seat)
	}
	d.State = schemas.DeliveryStored
	t.SaveDelivery(d)
	t.Record(ledger.Event{Kind: "offer_lost", Ref: d.MessageID, SeatID: seat.ID, Detail: "it was not shown, and will be offered again"})
}
