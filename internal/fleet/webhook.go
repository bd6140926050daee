package fleet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/signature"
	"github.com/usher-fleet/usher/schemas"
)

func checkMayKeepWebhooks(c Call) error {
	if !c.IsOwner() || !c.isPerson() {
		return schemas.NotAllowed.Errorf("webhooks are the owner's").WithHint("Ask the owner, who runs this from a shell of their own.")
	}
	return nil
}

// AddWebhook makes a script's seat with a secret, in the workspace of whom it posts to.
func (f *Fleet) AddWebhook(ctx context.Context, c Call, req schemas.AddWebhookRequest) (schemas.WebhookResult, error) {
	if err := cmp.Or(checkMayKeepWebhooks(c), checkPriority(req.Priority)); err != nil {
		return schemas.WebhookResult{}, err
	}
	return once(ctx, f, c, func(t txn) (res schemas.WebhookResult, ref string, err error) {
		w := ledger.Webhook{Secret: signature.NewSecret(), Priority: req.Priority}
		workspace, err := t.aim(&w, c.Caller, req)
		if err != nil {
			return res, "", err
		}
		if name, err := cleanName(req.Name); err == nil && t.WebhookNamed(name).SeatID != "" {
			return res, "", schemas.NameTaken.Errorf("there is a webhook %s already", name).WithHint("Choose another name, or remove that one.")
		}
		seat, err := t.newSeat(ledger.Seat{Name: req.Name, Role: "webhook", Kind: schemas.SeatScript, Workspace: cmp.Or(workspace, c.Workspace)})
		if err != nil {
			return res, "", err
		}
		t.occupy(&seat, ledger.Occupant{ID: ids.New("occupant")})
		w.SeatID, w.Seq = seat.ID, seat.Seq
		t.PutWebhook(w)

		res = schemas.WebhookResult{Webhook: t.webhookView(w), Secret: w.Secret}
		res.Summary = fmt.Sprintf("What is posted to the webhook %s, and signed, goes to %s as a script's words.", seat.Name, cmp.Or(res.Seat, res.Thread))
		res.Next = "Keep the secret: no list shows it."
		return res, seat.ID, nil
	})
}

// aim sets whom a webhook posts to, and returns their workspace.
func (t txn) aim(w *ledger.Webhook, c Caller, req schemas.AddWebhookRequest) (workspace string, err error) {
	if (req.Seat == "") == (req.Thread == "") {
		return "", schemas.InvalidArgument.Errorf("say where it posts to").WithHint("Give a thread or a seat, but not both.")
	}
	if req.Seat != "" {
		to, err := t.openSeat(c, req.Seat)
		if to.ID == ledger.UsherID {
			err = schemas.InvalidArgument.Errorf("nobody can write to Usher").WithHint("Name another seat.")
		}
		w.ToName = to.Name
		return to.Workspace, err
	}
	thread, err := t.thread(c, req.Thread)
	if err == nil && thread.Pair != "" {
		err = schemas.InvalidArgument.Errorf("a direct channel takes no third seat").WithHint("Give the seat, or a group thread.")
	}
	w.ThreadID = thread.ID
	return thread.Workspace, err
}

// RemoveWebhook ends a webhook by ending its seat.
func (f *Fleet) RemoveWebhook(ctx context.Context, c Call, req schemas.WebhookRef) (schemas.WebhookResult, error) {
	if err := checkMayKeepWebhooks(c); err != nil {
		return schemas.WebhookResult{}, err
	}
	return once(ctx, f, c, func(t txn) (res schemas.WebhookResult, ref string, err error) {
		w := t.webhook(req.Name)
		if w.SeatID == "" {
			return res, "", schemas.NotFound.Errorf("there is no webhook %.60q", req.Name).WithHint("`usher webhook list` lists them.")
		}
		res.Webhook = t.webhookView(w)
		res.Summary = fmt.Sprintf("Removed the webhook %s. Its secret opens nothing now.", res.Name)
		t.dismiss(c.Seat, t.Seat(w.SeatID), "its webhook was removed")
		return res, w.SeatID, nil
	})
}

// ListWebhooks lists them, oldest first, without their secrets.
func (f *Fleet) ListWebhooks(ctx context.Context, c Call, paging schemas.Paging) (schemas.Page[schemas.Webhook], error) {
	return list(ctx, f, paging, func(t txn, w window) (schemas.Page[schemas.Webhook], error) {
		return page(w, t.Webhooks(w.cursor, w.fetch()), func(hook ledger.Webhook) (schemas.Webhook, int64) {
			return t.webhookView(hook), hook.Seq
		}), checkMayKeepWebhooks(c)
	})
}

// HasWebhooks reports whether there is any.
func (f *Fleet) HasWebhooks(ctx context.Context) (bool, error) {
	return read(ctx, f, func(t txn) (bool, error) { return len(t.Webhooks(0, 1)) > 0, nil })
}

// Webhook finds one by its name. It is zero if there is none.
func (f *Fleet) Webhook(ctx context.Context, name string) (ledger.Webhook, error) {
	return read(ctx, f, func(t txn) (ledger.Webhook, error) { return t.webhook(name), nil })
}

func (t txn) webhook(name string) ledger.Webhook {
	name, _ = cleanName(name) // no seat has the empty name that a bad one gives
	return t.WebhookNamed(name)
}

func (t txn) webhookView(w ledger.Webhook) schemas.Webhook {
	seat := t.Seat(w.SeatID)
	return schemas.Webhook{
		Name: seat.Name, Workspace: seat.Workspace, Seat: w.ToName, Thread: t.Thread(w.ThreadID).Name,
		Priority: w.Priority, Received: w.Received, LastAt: w.LastAt.Time(),
	}
}

// Receive stores what was posted to a webhook, as its seat's words. The call's id comes from the delivery's,
// which the signature covers, so a replay at any time gets the first message's id and stores nothing.
func (f *Fleet) Receive(ctx context.Context, w ledger.Webhook, deliveryID string, body []byte) (schemas.WebhookReply, error) {
	c := Call{Caller: Caller{Seat: ledger.Seat{ID: w.SeatID}}, ID: ids.Derive("webhook", w.SeatID, deliveryID), Op: "webhook", Args: body}
	m, err := draft(c, schemas.SendRequest{Body: string(body), Priority: &w.Priority})
	if err != nil {
		return schemas.WebhookReply{}, err
	}
	repeat := true
	res, err := once(ctx, f, c, func(t txn) (res schemas.SendResult, ref string, err error) {
		c.Seat, repeat = t.Seat(w.SeatID), false
		c.Workspace, w = c.Seat.Workspace, t.WebhookNamed(c.Seat.Name)
		if w.ThreadID != "" {
			res = t.sendToGroup(c, t.post(t.reopened(w.ThreadID, c.Seat), m), nil)
		} else {
			to, err := t.addressee(c.Caller, w.ToName)
			if err != nil {
				return res, "", err
			}
			thread := t.reopened(t.channel(c.Seat.ID, to.ID).ID, c.Seat)
			res = t.sendDirect(c, t.post(thread, m), to, routing{})
		}
		w.Received, w.LastAt = w.Received+1, t.Now()
		t.PutWebhook(w)
		return res, res.MessageID, nil
	})
	return schemas.WebhookReply{MessageID: res.MessageID, Repeat: repeat}, err
}

// addressee is the seat that holds a name now. A namesake in another workspace is a stranger.
func (t txn) addressee(c Caller, name string) (ledger.Seat, error) {
	for _, seat := range t.OpenSeatsNamed(name) {
		if seat.Workspace == c.Workspace || seat.ID == ledger.OwnerID {
			return seat, nil
		}
	}
	return ledger.Seat{}, schemas.EndedSeat.Errorf("the seat %s has ended", name).WithHint("Send this again once a seat has that name.")
}

// reopened undoes the archiving of a thread that fell quiet between two deliveries.
func (t txn) reopened(threadID string, by ledger.Seat) ledger.Thread {
	thread := t.Thread(threadID)
	if thread.ArchivedAt != 0 {
		t.open(&thread)
		t.threadEvent("thread_reopened", thread, by.ID, "")
	}
	return thread
}
