package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// waitLimit is for each thing that is waited for. The slowest agents take a minute to start on a busy machine.
const waitLimit = 90 * time.Second

// worker is the agent, hired on one host.
type worker struct {
	*trial
	seat, host string
	// where names the host in a finding.
	where string
}

// failedStart is the error of a launch that did not come up.
type failedStart struct{ summary, screen string }

func (f failedStart) Error() string { return f.summary }

func read[Req, Res any](ctx context.Context, w worker, op schemas.Op[Req, Res], req Req) (Res, error) {
	return client.Do(ctx, w.daemon, op, "", req)
}

func change[Req, Res any](ctx context.Context, w worker, op schemas.Op[Req, Res], req Req) (Res, error) {
	return client.Do(ctx, w.daemon, op, ids.New("call"), req)
}

func (w worker) send(ctx context.Context, body string) (schemas.SendResult, error) {
	return change(ctx, w, schemas.MessageSeat, schemas.MessageSeatRequest{Seat: w.seat, Message: body})
}

func (w worker) receipt(ctx context.Context, callID string) (schemas.Receipt, error) {
	return read(ctx, w, schemas.Reconcile, schemas.ReconcileRequest{HireID: callID})
}

func (w worker) status(ctx context.Context) (schemas.Seat, error) {
	page, err := read(ctx, w, schemas.ListSeats, schemas.ListSeatsRequest{})
	for _, seat := range page.Items {
		if seat.Name == w.seat {
			return seat, nil
		}
	}
	return schemas.Seat{State: schemas.SeatOffline}, err
}

func (w worker) lastRequest() (last model.Request) {
	if all := w.model.Requests(w.seat); len(all) > 0 {
		last = all[len(all)-1]
	}
	return last
}

// news is what the model was told last, on one line.
func (w worker) news() string { return text.Line(w.lastRequest().News()) }

// lastScreen is the last lines of its pane, or of its log.
func (w worker) lastScreen(ctx context.Context, failure error) string {
	start, _ := errors.AsType[failedStart](failure)
	screen := start.screen
	if screen == "" {
		peeked, _ := read(ctx, w, schemas.Peek, schemas.PeekRequest{Seat: w.seat}) // it may never have had one
		screen = peeked.Screen
	}
	lines := slices.DeleteFunc(strings.Split(screen, "\n"), func(line string) bool { return text.Line(line) == "" })
	return text.Tail(strings.Join(lines[max(0, len(lines)-15):], "\n"), 8000)
}

// poll waits for done. otherwise says what is wrong if that takes too long.
func poll(ctx context.Context, otherwise string, done func() (bool, error)) error {
	for giveUp := time.Now().Add(waitLimit); time.Now().Before(giveUp); time.Sleep(100 * time.Millisecond) {
		if ok, err := done(); ok || err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return fmt.Errorf("%s in %s", otherwise, text.ExactDuration(waitLimit))
}

// until is poll for an agent that should keep running.
func (w worker) until(ctx context.Context, otherwise string, done func() (bool, error)) error {
	return poll(ctx, otherwise, func() (bool, error) {
		if ok, err := done(); ok || err != nil {
			return ok, err
		}
		seat, err := w.status(ctx)
		if err == nil && seat.State == schemas.SeatOffline {
			err = fmt.Errorf("it exited, and %s", otherwise)
		}
		return false, err
	})
}

// untilRunning waits for a launch. screen is what it last showed, if it is known to have failed already.
func (w worker) untilRunning(ctx context.Context, hireID, screen string) error {
	return poll(ctx, "it did not start", func() (bool, error) {
		receipt, err := w.receipt(ctx, hireID)
		switch state := schemas.HireState(receipt.State); state {
		case schemas.HireBlocked, schemas.HireFailed, schemas.HireEnded:
			return false, failedStart{receipt.Summary, screen}
		default:
			return state == schemas.HireRunning, err
		}
	})
}

func (w worker) untilShown(ctx context.Context, what, words string) error {
	return w.until(ctx, "the model was not shown "+what, func() (bool, error) {
		return strings.Contains(w.lastRequest().Text(), words), nil
	})
}

// untilTurnEnds waits for it to be idle, having made so many requests of the model since it was hired.
func (w worker) untilTurnEnds(ctx context.Context, requests int) error {
	return w.until(ctx, "Usher did not see its turn end", func() (bool, error) {
		made := len(w.model.Requests(w.seat))
		seat, err := w.status(ctx)
		return made >= requests && seat.State == schemas.SeatIdle, err
	})
}
