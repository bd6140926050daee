package workers

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/endpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/metrics"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const tendDoorsEvery = 2 * time.Second

// doors is what the daemon offers to other programs over HTTP.
type doors struct {
	metrics                  *metrics.Metrics
	metricsPort, webhookPort *endpoint.Port
}

func (d *daemon) tokenFile() string { return d.home.Path("metrics.token") }

// openDoors opens the ports that are asked for, and from then on follows the settings and the ledger.
func (d *daemon) openDoors(ctx context.Context) {
	m := metrics.New(d.fleet, func() bool { return d.engine.Load() != nil && d.trouble.Load() == nil })
	d.doors = doors{
		metrics:     m,
		metricsPort: &endpoint.Port{Handler: endpoint.Metrics(d.tokenFile(), m.Handler()), Log: d.log.With("for", "metrics")},
		webhookPort: &endpoint.Port{Handler: endpoint.Webhooks(d.fleet, d.log, m.Webhook), Log: d.log.With("for", "webhooks")},
	}
	go func() {
		for tending := true; tending; tending = pause(ctx, tendDoorsEvery) {
			_, _ = d.metricsURL() // a port logs its own failure
			_, _ = d.webhooksURL(ctx)
		}
	}()
}

// account counts an answer, and logs a refused call, of which the ledger keeps nothing.
// The refusal's words stay out, since they may quote the call.
func (d *daemon) account(req wire.Request, code schemas.Code, took time.Duration) {
	d.doors.metrics.Request(req.Op, code, took)
	if code != "" && code != schemas.Internal && ids.CheckCall(req.CallID) == nil {
		d.log.Info("refused", "op", req.Op, "callId", req.CallID, "code", code)
	}
}

func (d *daemon) metricsURL() (string, error) {
	address := d.settings.Current().Metrics.Listen.Address
	if address != "" {
		if err := endpoint.MakeToken(d.tokenFile()); err != nil {
			return "", err
		}
	}
	return d.doors.metricsPort.Keep(address)
}

func (d *daemon) webhooksURL(ctx context.Context) (string, error) {
	wanted, err := d.fleet.HasWebhooks(ctx)
	switch {
	case err != nil:
		return "", err
	case !wanted:
		return d.doors.webhookPort.Keep("")
	}
	return d.doors.webhookPort.Keep(d.settings.Current().Webhooks.Listen.Address)
}

func (d *daemon) showMetrics(_ context.Context, c fleet.Call, _ struct{}) (res schemas.MetricsResult, err error) {
	if !c.IsOwner() {
		return res, schemas.NotAllowed.Errorf("the metrics are the owner's").WithHint("`usher seats` lists the seats.")
	}
	if url, err := d.metricsURL(); err != nil {
		res.Trouble = err.Error()
	} else if url != "" {
		res.URL, res.TokenFile = url+"/metrics", d.tokenFile()
	}
	res.Text, err = d.doors.metrics.Text()
	return res, err
}

func (d *daemon) addWebhook(ctx context.Context, c fleet.Call, req schemas.AddWebhookRequest) (schemas.WebhookResult, error) {
	res, err := d.fleet.AddWebhook(ctx, c, req)
	if err == nil {
		d.locate(ctx, &res.Webhook)
	}
	return res, err
}

func (d *daemon) listWebhooks(ctx context.Context, c fleet.Call, paging schemas.Paging) (schemas.Page[schemas.Webhook], error) {
	page, err := d.fleet.ListWebhooks(ctx, c, paging)
	for i := range page.Items {
		d.locate(ctx, &page.Items[i])
	}
	return page, err
}

func (d *daemon) locate(ctx context.Context, w *schemas.Webhook) {
	switch url, err := d.webhooksURL(ctx); {
	case err != nil:
		w.Trouble = err.Error() + "; set another webhooks.listen in " + d.home.Config
	case url == "":
		w.Trouble = "webhooks.listen is empty in " + d.home.Config
	default:
		w.URL = url + endpoint.WebhookPath + w.Name
	}
}
