// Package webhooks turns what a tracker or CI posts into mail: it keeps the webhooks, filters their
// events, and makes one message of a burst.
package webhooks

import (
	"cmp"
	"context"
	"fmt"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/webhooks/services"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

func checkMayKeep(c core.Call) error {
	if !c.IsOwner() || !c.IsPerson() {
		return schemas.NotAllowed.Errorf("webhooks are the owner's").
			WithHint("Ask the owner, who runs this from a shell of their own.")
	}
	return nil
}

// Add makes a script's seat with a secret, in the workspace of whom it posts to.
func Add(
	ctx context.Context, f *core.Fleet, c core.Call, req schemas.AddWebhookRequest,
) (schemas.WebhookResult, error) {
	if err := cmp.Or(checkMayKeep(c), mail.CheckPriority(req.Priority)); err != nil {
		return schemas.WebhookResult{}, err
	}
	w, err := draft(req)
	if err != nil {
		return schemas.WebhookResult{}, err
	}
	return core.Once(ctx, f, c, func(tx *core.Tx) (res schemas.WebhookResult, ref string, err error) {
		workspace, err := setTarget(tx, &w, c.Caller, req)
		if err != nil {
			return res, "", err
		}
		if name, err := core.CleanName(req.Name); err == nil && tx.WebhookNamed(name).SeatID != "" {
			return res, "", schemas.NameTaken.Errorf("there is a webhook %s already", name).
				WithHint("Choose another name, or remove that one.")
		}
		seat, err := seats.NewSeat(tx, ledger.Seat{
			Name: req.Name, Role: "webhook", Kind: schemas.SeatScript, Workspace: cmp.Or(workspace, c.Workspace),
		})
		if err != nil {
			return res, "", err
		}
		seats.Occupy(tx, &seat, ledger.Occupant{ID: ids.New("occupant")})
		w.SeatID, w.Seq = seat.ID, seat.Seq
		tx.PutWebhook(w)

		res.Webhook = view(tx, w)
		res.Summary = purpose(res.Webhook)
		if req.Secret == "" { // The result is kept with the call, so the sender's own stays out of it.
			res.Secret, res.Next = w.Secret, "Keep the secret: no list shows it."
		}
		return res, seat.ID, nil
	})
}

func purpose(w schemas.Webhook) string {
	service, hosted := services.Named(w.Service)
	switch to := cmp.Or(w.Seat, w.Thread); {
	case to == "":
		return fmt.Sprintf("What %s posts to the webhook %s makes Usher ask it for news sooner, and wakes nobody.",
			service.Title, w.Name)
	case hosted:
		return fmt.Sprintf("The events that %s posts to the webhook %s go to %s, in a line or two each.",
			service.Title, w.Name, to)
	default:
		return fmt.Sprintf("What is posted to the webhook %s, and signed, goes to %s as a script's words.", w.Name, to)
	}
}

// setTarget sets whom a webhook posts to, and returns their workspace.
func setTarget(
	tx *core.Tx, w *ledger.Webhook, c core.Caller, req schemas.AddWebhookRequest,
) (workspace string, err error) {
	if service, _ := services.Named(w.Service); service.IsForge && req.Seat == "" && req.Thread == "" {
		return "", checkOnlyPrompts(req)
	}
	if (req.Seat == "") == (req.Thread == "") {
		return "", schemas.InvalidArgument.Errorf("say where it posts to").
			WithHint("Give a thread or a seat, but not both.")
	}
	if req.Seat != "" {
		to, err := core.OpenSeat(tx, c, req.Seat)
		if to.Kind == schemas.SeatUsher {
			err = schemas.InvalidArgument.Errorf("nobody can write to Usher").WithHint("Name another seat.")
		}
		w.ToName = to.Name
		return to.Workspace, err
	}
	thread, err := core.ReadableThread(tx, c, req.Thread)
	if err == nil && thread.Pair != "" {
		err = schemas.InvalidArgument.Errorf("a direct channel takes no third seat").
			WithHint("Give the seat, or a group thread.")
	}
	w.ThreadID = thread.ID
	return thread.Workspace, cmp.Or(err, core.CheckHome(tx, thread))
}

// Remove ends a webhook by ending its seat.
func Remove(
	ctx context.Context, f *core.Fleet, c core.Call, req schemas.WebhookRef,
) (schemas.WebhookResult, error) {
	if err := checkMayKeep(c); err != nil {
		return schemas.WebhookResult{}, err
	}
	return core.Once(ctx, f, c, func(tx *core.Tx) (res schemas.WebhookResult, ref string, err error) {
		w := named(tx, req.Name)
		if w.SeatID == "" {
			return res, "", schemas.NotFound.Errorf("there is no webhook %.60q", req.Name).
				WithHint("`usher webhook list` lists them.")
		}
		res.Webhook = view(tx, w)
		res.Summary = fmt.Sprintf("Removed the webhook %s. Its secret opens nothing now.", res.Name)
		sendBurst(tx, w)
		hiring.DismissSeat(tx, c.Seat, tx.Seat(w.SeatID), "its webhook was removed")
		return res, w.SeatID, nil
	})
}

// List lists the webhooks, oldest first, without their secrets.
func List(
	ctx context.Context, f *core.Fleet, c core.Call, paging schemas.Paging,
) (schemas.Page[schemas.Webhook], error) {
	return core.List(ctx, f, paging, func(tx *core.Tx, w core.Window) (schemas.Page[schemas.Webhook], error) {
		return core.Paginate(w, tx.Webhooks(w.Cursor, w.Fetch()), func(hook ledger.Webhook) (schemas.Webhook, int64) {
			return view(tx, hook), hook.Seq
		}), checkMayKeep(c)
	})
}

// Exist reports whether any webhook exists.
func Exist(ctx context.Context, f *core.Fleet) (bool, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (bool, error) { return len(tx.Webhooks(0, 1)) > 0, nil })
}

// Find finds a webhook by its name. It is zero if there is none.
func Find(ctx context.Context, f *core.Fleet, name string) (ledger.Webhook, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (ledger.Webhook, error) { return named(tx, name), nil })
}

func named(tx *core.Tx, name string) ledger.Webhook {
	name, _ = core.CleanName(name) // no seat has the empty name that a bad one gives
	return tx.WebhookNamed(name)
}

func view(tx *core.Tx, w ledger.Webhook) schemas.Webhook {
	seat := tx.Seat(w.SeatID)
	shown := schemas.Webhook{
		Name: seat.Name, Workspace: seat.Workspace, Seat: w.ToName, Thread: tx.Thread(w.ThreadID).Name,
		Priority: w.Priority, Received: w.Received, LastAt: w.LastAt.Time(),
		Service: w.Service, Filter: w.Filter.V, Ignored: w.Ignored,
	}
	if w.BurstMillis > 0 {
		shown.Burst = text.ExactDuration(pauseOf(w))
	}
	return shown
}
