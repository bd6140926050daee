package webhooks

import (
	"reflect"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/webhooks/services"
	"github.com/usher-fleet/usher/internal/fleet/webhooks/signature"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	defaultPause   = 5 * time.Second
	maxPause       = time.Hour
	maxSecretBytes = 1 << 10
)

// draft checks a request's options, and returns its webhook, which has no seat or target yet.
func draft(req schemas.AddWebhookRequest) (w ledger.Webhook, err error) {
	w = ledger.Webhook{Priority: req.Priority, Service: core.Fold(req.Service)}
	switch _, known := services.Named(w.Service); {
	case req.Service != "" && !known:
		return w, schemas.InvalidArgument.Errorf("Usher cannot read the events of %.40q", req.Service).
			WithHint("Give %s. With none, a request's body is passed on as it is.", text.Choices(services.Names()))
	case !known && hasFilter(req):
		return w, schemas.InvalidArgument.Errorf("only a service's events can be filtered").
			WithHint("Give --service too: %s.", text.Choices(services.Names()))
	}
	if w.Filter.V, err = cleanFilter(req.Filter); err != nil {
		return w, err
	}
	if w.Secret, err = secretOf(req.Secret); err != nil {
		return w, err
	}
	pause, err := parsePause(req)
	w.BurstMillis = pause.Milliseconds()
	return w, err
}

func hasFilter(req schemas.AddWebhookRequest) bool { return !reflect.ValueOf(req.Filter).IsZero() }

// checkOnlyPrompts refuses options that would do nothing in a webhook that posts to nobody.
func checkOnlyPrompts(req schemas.AddWebhookRequest) error {
	if hasFilter(req) || req.Burst != "" || req.Priority != 0 {
		return schemas.InvalidArgument.Errorf("a webhook that posts to nobody has no filter, burst or priority").
			WithHint("Give a seat or a thread, or leave those out.")
	}
	return nil
}

// secretOf returns the sender's own secret without the space around it, or else makes one.
// Its errors never quote the secret.
func secretOf(given string) (string, error) {
	if given == "" {
		return signature.NewSecret(), nil
	}
	given, err := text.Clean(given)
	secret, fault := strings.TrimSpace(given), ""
	switch {
	case err != nil:
		fault = "is not text"
	case secret == "":
		fault = "is empty"
	case strings.Contains(secret, "\n"):
		fault = "has more than one line"
	case len(secret) > maxSecretBytes:
		fault = "is over " + text.Size(maxSecretBytes)
	case text.Reveal(text.Inert(secret)) != secret:
		fault = "holds an invisible character"
	default:
		return secret, nil
	}
	return "", schemas.InvalidArgument.Errorf("the secret %s", fault).
		WithHint("Give the secret alone, as the sender shows it.")
}

func parsePause(req schemas.AddWebhookRequest) (time.Duration, error) {
	switch core.Fold(req.Burst) {
	case "":
		if req.Service != "" && req.Seat+req.Thread != "" {
			return defaultPause, nil
		}
		return 0, nil
	case "0", "0s", "off", "none":
		return 0, nil
	}
	pause, err := text.ParseDuration(req.Burst)
	if err != nil || pause > maxPause {
		return 0, schemas.InvalidArgument.Errorf("a burst cannot end at a pause of %.40q", req.Burst).
			WithHint("Give a time of up to %s, such as 10s, or 0 to pass on each delivery as it comes.",
				text.Duration(maxPause))
	}
	return pause, nil
}
