package chaos

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/testkit/chaos/checker"
	"github.com/usher-fleet/usher/schemas"
)

// healWithin is how long a fleet has to put everything right. Nothing is sent meanwhile to wake it.
const healWithin = 3 * time.Minute

// settle returns the evidence once the checker has nothing against it, or else when the time to heal is up.
func (r *round) settle(ctx context.Context) (checker.Evidence, error) {
	for end := time.Now().Add(healWithin); ; {
		e, err := r.gather(ctx)
		if err == nil && len(e.Violations()) == 0 || time.Now().After(end) || !pause(ctx, time.Second) {
			return e, err
		}
	}
}

// gather asks the ledger first, so that the workers' records are not behind it.
func (r *round) gather(ctx context.Context) (e checker.Evidence, err error) {
	ledger, err := r.machines[0].audit(ctx)
	if err == nil && r.Peers {
		var far checker.Evidence
		far, err = r.machines[1].audit(ctx)
		ledger.Delivered, ledger.Warned = append(
			ledger.Delivered,
			far.Delivered...), append(
			ledger.Warned,
			far.Warned...)
		ledger.Open, ledger.Granted = append(ledger.Open, far.Open...), append(ledger.Granted, far.Granted...)
		ledger.Unparked = append(ledger.Unparked, far.Unparked...)
	}
	if err != nil {
		return e, fmt.Errorf("read the ledger: %w", err)
	}
	r.record.with(func(recorded *checker.Evidence) { e = *recorded })
	e.Delivered, e.Warned, e.Open, e.Sent = ledger.Delivered, ledger.Warned, ledger.Open, slices.Clone(e.Sent)
	e.Unparked, e.NeedsTold, e.Overlaps = ledger.Unparked, ledger.NeedsTold, ledger.Overlaps
	e.Landings, e.Granted = slices.Concat(e.Landings, ledger.Landings), slices.Concat(e.Granted, ledger.Granted)
	if e.Handoffs, e.Work, err = r.machines[0].openWork(ctx); err != nil {
		return e, fmt.Errorf("read the open work: %w", err)
	}
	if e.Pushes, err = r.pushes(); err != nil {
		return e, fmt.Errorf("read the pushes: %w", err)
	}
	for _, m := range r.machines {
		e.Starts, e.Runs = append(e.Starts, m.starts()...), append(e.Runs, strings.Fields(m.read("runs"))...)
		for _, sent := range accepted.FindAllStringSubmatch(m.read("reports"), -1) {
			e.Sent = append(e.Sent, checker.Sent{To: sent[2], MessageID: sent[1]})
		}
		if trace, _ := os.ReadFile(m.Home().Path("crash.log")); len(trace) > 0 {
			e.Crashes = append(e.Crashes, string(trace))
		}
		e.Open = append(e.Open, m.leftovers(ctx)...)
		if err := r.gatherPermits(ctx, m, &e); err != nil {
			return e, fmt.Errorf("read the leases: %w", err)
		}
		repo, err := m.repositoryState()
		if e.Repositories = append(e.Repositories, repo); err != nil {
			return e, fmt.Errorf("read the repository: %w", err)
		}
	}
	if err := r.gatherForge(&e); err != nil {
		return e, fmt.Errorf("read the forge: %w", err)
	}
	return e, nil
}

func (m *machine) openWork(ctx context.Context) (handoffs []schemas.Handoff, work []schemas.OpenWork, err error) {
	handoffs, err = list(ctx, m, schemas.ListHandoffs, func(p schemas.Paging) schemas.ListHandoffsRequest {
		return schemas.ListHandoffsRequest{Paging: p}
	})
	if err == nil {
		work, err = list(ctx, m, schemas.ListNeeds, func(p schemas.Paging) schemas.ListNeedsRequest {
			return schemas.ListNeedsRequest{All: true, Paging: p}
		})
	}
	for i := range handoffs {
		handoffs[i].Seat = bare(handoffs[i].Seat)
	}
	for i := range work {
		work[i].Seat = bare(work[i].Seat)
	}
	return handoffs, work, err
}

// leftovers lists dismissed workers that still run, and the calls of killed commands, which it has the owner reconcile.
func (m *machine) leftovers(ctx context.Context) (open []string) {
	for _, s := range m.starts() {
		if isShortJob(s.Seat) && len(m.harnesses(s.Seat)) > 0 {
			open = append(open, s.Seat+" still runs")
		}
	}
	for _, entry := range client.CommandJournal(m.Home()).Entries() {
		if !entry.Sender.Alive() {
			_ = m.caller(owner).run(ctx, &struct{}{}, "reconcile", entry.Request.CallID) // if that fails, it stays
		}
		open = append(open, "the call "+entry.Request.CallID+" is pending")
	}
	return open
}

// isShortJob reports whether a seat was hired for one step.
func isShortJob(seat string) bool { return strings.HasPrefix(seat, "chaos-") }

// audit reads the part of the evidence that is Usher's own word.
func (m *machine) audit(ctx context.Context) (e checker.Evidence, err error) {
	if e.Open, err = m.linkLeftovers(ctx); err != nil {
		return e, err
	}
	open := map[checker.Ref]string{}
	for req := (schemas.EventsRequest{Limit: 200}); ; {
		events, err := look(ctx, m, schemas.Events, req)
		if err != nil {
			return e, err
		}
		for _, event := range events.Items {
			if event.Kind == "hired" && event.Seat != bare(event.Seat) { // Its own machine has the rest.
				continue
			}
			switch ref := (checker.Ref{Seat: bare(event.Seat), ID: event.ID}); event.Kind {
			case "stored", "offered", "offer_lost", "uncertain",
				"expired", "skipped", "hired", "resumed", "hire_blocked":
				if open[ref] = event.Kind; event.Kind == "resumed" && event.Peer == "usher" {
					e.Unparked = append(e.Unparked, event.Seat)
				}
			case "task_resumed": // It is launched again, and in a new worktree if it was cut off as it started.
				e.Granted = append(e.Granted, event.Detail, setupOf+event.Detail)
			case "need_told":
				e.NeedsTold = append(e.NeedsTold, checker.NeedTold{Ref: ref, What: event.Detail})
			case "overlap_found":
				e.Overlaps = append(e.Overlaps, event.Detail)
			case "delivered":
				e.Delivered = append(e.Delivered, ref)
				fallthrough
			case "withdrawn", "undeliverable", "followed", "hire_running", "hire_failed", "hire_ended":
				delete(open, ref)
			case "deadline_missed":
				e.Warned = append(e.Warned, ref)
			}
		}
		if req.After = events.NextCursor; req.After == "" {
			break
		}
	}
	for ref, state := range open {
		if !strings.HasPrefix(ref.Seat, silent) {
			e.Open = append(e.Open, fmt.Sprintf("%s of %s is %s", ref.ID, ref.Seat, state))
		}
	}

	landings, err := m.landings(ctx, true)
	if err != nil {
		return e, err
	}
	landed := map[string]bool{} // A plan may give a name to a second worker.
	for _, l := range landings {
		switch l.State {
		case schemas.StageLanded, schemas.StageGaveUp, schemas.StageCancelled:
			landed[bare(l.Seat)] = landed[bare(l.Seat)] || l.State == schemas.StageLanded
		default:
			e.Open = append(e.Open, l.Summary)
		}
	}
	for seat, has := range landed {
		e.Landings = append(e.Landings, checker.Landing{Seat: seat, Landed: has})
	}
	plans, err := m.plansNotDone(ctx)
	if e.Open = append(e.Open, plans...); err != nil {
		return e, err
	}

	seats, err := m.seats(ctx)
	for _, seat := range seats {
		atRest := seat.State == schemas.SeatIdle || seat.State == schemas.SeatEnded || seat.Parked ||
			seat.State == schemas.SeatOffline && strings.HasPrefix(seat.Name, failing)
		if seat.Kind == schemas.SeatWorker && seat.Peer == "" && !atRest {
			e.Open = append(e.Open, fmt.Sprintf("%s is %s", seat.Name, seat.State))
		}
	}
	if err != nil {
		return e, err
	}
	questions, err := m.questions(ctx)
	for _, q := range questions {
		e.Open = append(e.Open, fmt.Sprintf("%s of %s waits", q.QuestionID, q.Seat))
	}
	return e, err
}
