package endpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/webhooks"
	"github.com/usher-fleet/usher/internal/fleet/webhooks/services"
	"github.com/usher-fleet/usher/internal/fleet/webhooks/signature"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// WebhookPath comes before a webhook's name in its URL.
const WebhookPath = "/webhooks/"

const (
	maxDiscarded = 32 << 20
	// maxLargeBodies is how many bodies over a message's size are held at once, which bounds their memory.
	maxLargeBodies = 2
)

var errCutShort = schemas.InvalidArgument.Errorf("the body was cut short").WithHint("Send it again.")

// receiver takes the requests to all webhooks.
type receiver struct {
	fleet *core.Fleet
	// large has an element for each large body that is in memory.
	large chan struct{}
}

// Webhooks stores each signed request as a message, and calls count with each outcome.
func Webhooks(f *core.Fleet, log *slog.Logger, count func(schemas.Code)) http.Handler {
	mux, in := http.NewServeMux(), receiver{fleet: f, large: make(chan struct{}, maxLargeBodies)}
	mux.HandleFunc("POST "+WebhookPath+"{name}", func(w http.ResponseWriter, r *http.Request) {
		var reply any
		hook, err := webhooks.Find(r.Context(), f, r.PathValue("name"))
		if err == nil {
			reply, err = in.receive(w, r, hook)
		}
		code := schemas.CodeOf(err)
		count(code)
		status := statusOf(code)
		switch status {
		case http.StatusAccepted:
			failpoint.Reach("webhook-stored")
			if hook.Service != "" {
				status = http.StatusOK // Linear asks for exactly this.
			}
		case http.StatusServiceUnavailable:
			log.Error("could not take a webhook's request", "error", err)
			reply = wire.Reply{Error: code.Errorf("the request could not be stored").WithHint("Send it again.")}
		default:
			reply = wire.Reply{Error: schemas.AsError(err)}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply) // a sender that has gone sends it again
	})
	return mux
}

func (in receiver) receive(
	w http.ResponseWriter, r *http.Request, hook ledger.Webhook,
) (none schemas.WebhookReply, err error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, schemas.MaxBodyBytes+1))
	if err != nil {
		return none, errCutShort
	}
	service, hosted := services.Named(hook.Service)
	if !hosted {
		return in.receiveText(r, hook, body)
	}
	if len(body) > schemas.MaxBodyBytes {
		if err := in.awaitRoom(w, r); err != nil {
			return none, err
		}
		defer func() { <-in.large }()
		if body, err = readRest(r, body, service.MaxBytes); err != nil {
			return none, err
		}
	}
	event, err := service.Read(services.Request{Header: r.Header.Get, Body: body, At: time.Now()}, hook.Secret)
	if err != nil {
		return none, err
	}
	failpoint.Reach("webhook-verified")
	return webhooks.ReceiveEvent(r.Context(), in.fleet, hook, event)
}

// receiveText takes a request whose body is itself the message.
func (in receiver) receiveText(r *http.Request, hook ledger.Webhook, body []byte) (schemas.WebhookReply, error) {
	if len(body) > schemas.MaxBodyBytes {
		return schemas.WebhookReply{}, refuseAsTooLarge(r, schemas.MaxBodyBytes)
	}
	// An unknown webhook has no secret, so it gets the same refusal as a wrong signature.
	id, err := signature.Check(hook.Secret, r.Header.Get, body, time.Now())
	if err != nil {
		return schemas.WebhookReply{}, schemas.NotAllowed.Errorf("%v", err).
			WithHint("Sign with this webhook's secret: X-Hub-Signature-256, or the three headers of Standard Webhooks.")
	}
	failpoint.Reach("webhook-verified")
	return webhooks.Receive(r.Context(), in.fleet, hook, id, body)
}

// awaitRoom waits for a large body's turn. The wait is not taken from its time to be read.
func (in receiver) awaitRoom(w http.ResponseWriter, r *http.Request) error {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(2 * requestTimeout)) // the server's can be set
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	select {
	case in.large <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for room for a large body: %w", ctx.Err())
	}
}

// readRest returns the whole of a body whose start has been read.
func readRest(r *http.Request, start []byte, limit int) ([]byte, error) {
	if r.ContentLength > int64(limit) {
		return nil, refuseAsTooLarge(r, limit)
	}
	body := bytes.NewBuffer(start)
	body.Grow(max(int(r.ContentLength)-len(start), 0) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(r.Body, int64(limit+1-len(start)))); err != nil {
		return nil, errCutShort
	}
	if body.Len() > limit {
		return nil, refuseAsTooLarge(r, limit)
	}
	return body.Bytes(), nil
}

// refuseAsTooLarge drains the body, or a sender that is still writing gets a broken pipe and tries again.
func refuseAsTooLarge(r *http.Request, limit int) error {
	_, _ = io.CopyN(io.Discard, r.Body, maxDiscarded)
	return schemas.TooLarge.Errorf("the body is over %s", text.Size(limit)).
		WithHint("Send a summary, and a link to the rest.")
}

// statusOf returns the HTTP status for an error code. Unless the request itself is known to be at
// fault, the status makes the sender retry.
func statusOf(code schemas.Code) int {
	switch code {
	case "":
		return http.StatusAccepted
	case schemas.InvalidArgument:
		return http.StatusBadRequest
	case schemas.NotAllowed:
		return http.StatusUnauthorized
	case schemas.EndedSeat, schemas.CallIDReused, schemas.CallUndone, schemas.ResultDropped:
		return http.StatusConflict
	case schemas.TooLarge:
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusServiceUnavailable
}
