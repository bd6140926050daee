package fleettest

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Drive stands in for the relay and the workflows that touch only the ledger, until none has anything to do now.
// Like them it takes a step only on a signal or a timer, so a missing one of either shows.
func (r *Rig) Drive() {
	for ctx := r.T.Context(); ; {
		var prompted []ledger.Work
		for _, urgent := range []bool{true, false} {
			for _, w := range Must(r.OwedSignals(ctx, urgent, 1000)) {
				require.NoError(r.T, r.MarkSignalled(ctx, w))
				prompted = append(prompted, ledger.Work{Kind: w.Kind, ID: w.ID})
			}
		}
		for w, at := range r.timers {
			if !at.After(r.Clock()) {
				prompted = append(prompted, w)
			}
		}
		if len(prompted) == 0 {
			return
		}
		for _, w := range prompted {
			delete(r.timers, w)
			if progress := r.step(w); progress.WaitingFor == "" {
				Must(r.CloseWork(ctx, w.Kind, w.ID, progress.Version))
			} else if progress.Recheck > 0 {
				r.timers[w] = r.Clock().Add(progress.Recheck)
			}
		}
	}
}

// Pass lets time go by, with every timer firing on the second.
func (r *Rig) Pass(d time.Duration) {
	for r.Drive(); d > 0; r.Drive() {
		next := d
		for _, at := range r.timers {
			next = min(next, at.Sub(r.Clock()))
		}
		r.Advance(next)
		d -= next
	}
}

// Driven makes a call that waits for its workflow.
func Driven[Res any](r *Rig, call func() (Res, error)) (res Res, err error) {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		res, err = call()
	}()
	for {
		changed := r.Ledger.Changed()
		r.Drive()
		select {
		case <-answered:
			return res, err
		case <-changed:
		}
	}
}

// DismissAndLeave dismisses a running worker, and does not wait for its processes, which nothing here would end.
func (r *Rig) DismissAndLeave(name string) {
	ctx, leave := context.WithCancel(r.T.Context())
	committed := r.Ledger.Changed()
	go func() {
		<-committed
		leave()
	}()
	req := schemas.DismissRequest{Name: name}
	_, err := r.Dismiss(ctx, r.Call("", req), req)
	require.ErrorIs(r.T, err, context.Canceled)
}

func (r *Rig) step(w ledger.Work) fleet.Progress {
	ctx := r.T.Context()
	switch w.Kind {
	case fleet.ReceiptWork:
		return Must(r.EnforceReceipts(ctx, w.ID))
	case fleet.InvitationWork:
		return Must(r.EnforceInvitation(ctx, w.ID))
	case fleet.QuestionWork:
		return Must(r.EnforceQuestion(ctx, w.ID))
	case fleet.ReminderWork:
		return Must(r.SendReminder(ctx, w.ID))
	case fleet.ArchiveWork:
		return Must(r.ArchiveIfQuiet(ctx, w.ID))
	case fleet.RetireWork:
		return Must(r.RetireIfIdle(ctx, w.ID))
	case fleet.HeldMailWork:
		return Must(r.ExpireMail(ctx, w.ID))
	case fleet.HandoffWork:
		Must(r.WatchHandoff(ctx, w.ID))
		return Must(r.Assign(ctx, w.ID)).Progress
	case fleet.HireWork:
		if status := Must(r.Admit(ctx, w.ID)); status.Held {
			return status.Progress
		}
		status := Must(r.WatchWorker(ctx, w.ID))
		if status.MustStop {
			status = Must(r.MarkStopped(ctx, w.ID))
		}
		if status.Starting() {
			status.WaitingFor = "the test"
		}
		return status.Progress
	default:
		return fleet.Progress{WaitingFor: "the test"}
	}
}
