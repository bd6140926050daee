package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	maxNeeds       = 50
	maxTreeSeats   = 500
	lastWordsBytes = 300
	// A waiting overview looks no more often than glanceEvery, however busy the ledger, and no less often
	// than relookEvery, since some needs come and go with time alone.
	glanceEvery = 200 * time.Millisecond
	relookEvery = 2 * time.Second
)

// Overview is what needs the owner, and then the fleet. It waits a while if that is as the caller last saw it.
func (f *Fleet) Overview(ctx context.Context, c Call, req schemas.OverviewRequest) (schemas.OverviewResult, error) {
	if !c.IsOwner() {
		return schemas.OverviewResult{}, schemas.NotAllowed.Errorf("the overview is the owner's").WithHint("`usher seats` lists the seats.")
	}
	for giveUp := time.Now().Add(answerWithin); ; {
		changed := f.Ledger.Changed()
		o, err := read(ctx, f, func(t txn) (schemas.OverviewResult, error) { return t.overview(), nil })
		if err != nil || o.Version != req.Unlike || time.Now().After(giveUp) {
			return o, err
		}
		soonest := time.After(glanceEvery)
		select {
		case <-changed:
			<-soonest
		case <-time.After(relookEvery):
		case <-ctx.Done():
			return o, ctx.Err()
		}
	}
}

// Tally is the overview's counts alone.
func (f *Fleet) Tally(ctx context.Context) (schemas.Tally, error) {
	return read(ctx, f, func(t txn) (schemas.Tally, error) { return t.tally(t.glance()), nil })
}

// survey is the rows that the overview is made from. Counting them is cheap, and showing them is not.
type survey struct {
	seats   []ledger.Seat
	working int
	// asking is the oldest question that each launch waits on.
	asking map[string]string
	needs  []func() schemas.Need
	// unlisted counts the needs that were too far down to be read.
	unlisted int
}

func (t txn) survey() survey {
	s := t.glance()
	s.seats = slices.DeleteFunc(t.OpenSeats(), func(seat ledger.Seat) bool { return seat.ID == ledger.OwnerID || seat.ID == ledger.UsherID })
	return s
}

// glance is survey without the seats. It reads nothing of one that is idle or offline.
func (t txn) glance() survey {
	s := survey{asking: map[string]string{}}
	for _, q := range t.WaitingQuestions() {
		if s.asking[q.LaunchID] == "" {
			s.asking[q.LaunchID] = q.ID
		}
		if q.LeadID == "" || q.LeadID == ledger.OwnerID {
			s.needs = append(s.needs, func() schemas.Need { return t.questionNeed(q) })
		}
	}
	stirring, seatOf := t.Stirring(), map[string]ledger.Seat{}
	for _, l := range stirring {
		seatOf[l.ID] = t.Seat(l.SeatID)
	}
	slices.SortFunc(stirring, func(a, b ledger.Launch) int { return cmp.Compare(seatOf[a.ID].Seq, seatOf[b.ID].Seq) })
	for _, l := range stirring {
		switch seat := seatOf[l.ID]; {
		case seat.EndedAt != 0 || seat.LaunchID != l.ID || s.asking[l.ID] != "" || t.unreachable(l):
		case t.stuck(l):
			s.needs = append(s.needs, func() schemas.Need { return t.blockedNeed(seat, l) })
		case seat.Kind != schemas.SeatWorker || l.Launcher == "":
		case !l.AtRest(), l.State == schemas.SeatIdle && l.Background:
			s.working++
		}
	}
	overdue := t.Overdue(maxNeeds)
	s.unlisted = t.CountOverdue() - len(overdue)
	for _, o := range overdue {
		s.needs = append(s.needs, func() schemas.Need { return t.missedNeed(o) })
	}
	for _, d := range t.InDoubt(t.Now().Add(-doubtFor), t.Now().Add(-confirmTime)) {
		s.needs = append(s.needs, func() schemas.Need { return t.uncertainNeed(d) })
	}
	return s
}

func (t txn) tally(s survey) schemas.Tally {
	return schemas.Tally{Needs: len(s.needs) + s.unlisted, Working: s.working, Seats: t.CountOpenSeats(), Paused: t.paused()}
}

func (t txn) overview() schemas.OverviewResult {
	s := t.survey()
	o := schemas.OverviewResult{Tally: t.tally(s), Needs: []schemas.Need{}, Seats: t.tree(s)}
	for _, need := range s.needs[:min(len(s.needs), maxNeeds)] {
		o.Needs = append(o.Needs, need())
	}
	encoded, _ := json.Marshal(o) // the contract's types always encode
	o.Version, o.At, o.Cursor = ids.Derive("overview", string(encoded)), t.Now().Time(), cursorAt(t.LastEventSeq())
	return o
}

// tree puts each seat's workers after it, oldest first.
func (t txn) tree(s survey) []schemas.TreeSeat {
	open, under := map[string]bool{}, map[string][]ledger.Seat{}
	for _, seat := range s.seats {
		open[seat.ID] = true
	}
	for _, seat := range s.seats {
		if !open[seat.LeadID] {
			seat.LeadID = ""
		}
		under[seat.LeadID] = append(under[seat.LeadID], seat)
	}
	tree := []schemas.TreeSeat{}
	var descend func(leadID string, depth int)
	descend = func(leadID string, depth int) {
		for _, seat := range under[leadID] {
			if len(tree) == maxTreeSeats {
				return
			}
			h := t.LatestHandoff(seat.ID)
			tree = append(tree, schemas.TreeSeat{
				Seat: t.seatView(t.Seat(seat.ID)), Depth: depth, LeadID: leadID, QuestionID: s.asking[seat.LaunchID],
				Task: opening(h.Assignment, headlineBytes), HandoffID: h.ID, TaskState: h.State,
				LastWords: opening(t.Occupant(seat.OccupantID).LastWords, lastWordsBytes),
			})
			descend(seat.ID, depth+1)
		}
	}
	descend("", 0)
	return tree
}

// opening is the beginning of a text, on one line. It does not read all of a long one.
func opening(s string, limit int) string { return text.Head(text.Line(text.Head(s, 4*limit)), limit) }
