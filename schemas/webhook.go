package schemas

import "time"

// Operations on what the daemon serves over HTTP. Only the owner may use them.
var (
	AddWebhook    = Op[AddWebhookRequest, WebhookResult]{Name: "add_webhook", Changes: true}
	RemoveWebhook = Op[WebhookRef, WebhookResult]{Name: "remove_webhook", Changes: true}
	ListWebhooks  = Op[Paging, Page[Webhook]]{Name: "list_webhooks"}
	Metrics       = Op[struct{}, MetricsResult]{Name: "metrics"}
)

// AddWebhookRequest makes a webhook with a script's seat of its own. Whoever has the secret can
// post as that seat, to one seat or one thread. A forge's webhook may have neither, and then
// only makes Usher ask the forge sooner.
type AddWebhookRequest struct {
	Name     string        `json:"name" jsonschema:"of the new seat, and the end of the URL"`
	Seat     string        `json:"seat,omitempty"`
	Thread   string        `json:"thread,omitempty"`
	Priority int           `json:"priority,omitempty" jsonschema:"of its messages; the default, 0, wakes"`
	Service  string        `json:"service,omitempty" jsonschema:"whose events to read: github, gitea, forgejo or linear"`
	Secret   string        `json:"secret,omitempty" jsonschema:"the sender's own; by default Usher makes one"`
	Burst    string        `json:"burst,omitempty" jsonschema:"the pause that ends a burst, or 0; a service's default is 5s"`
	Filter   WebhookFilter `json:"filter,omitzero"`
}

// WebhookFilter chooses among a service's events. An event must match each list of what is wanted
// that is not empty, and no list of what is ignored. Letter case does not matter.
type WebhookFilter struct {
	Events        []string `json:"events,omitempty" jsonschema:"such as push, or with an action, issues.opened"`
	Actions       []string `json:"actions,omitempty" jsonschema:"such as opened, or an outcome, such as failure"`
	Actors        []string `json:"actors,omitempty"`
	IgnoreEvents  []string `json:"ignoreEvents,omitempty"`
	IgnoreActions []string `json:"ignoreActions,omitempty"`
	IgnoreActors  []string `json:"ignoreActors,omitempty"`
}

// WebhookRef names a webhook.
type WebhookRef struct {
	Name string `json:"name"`
}

// Webhook is a URL at which a tracker or CI can post messages.
type Webhook struct {
	Name      string        `json:"name"`
	URL       string        `json:"url,omitempty"`
	Trouble   string        `json:"trouble,omitempty" jsonschema:"why it has no URL"`
	Seat      string        `json:"seat,omitempty"`
	Thread    string        `json:"thread,omitempty"`
	Priority  int           `json:"priority"`
	Received  int64         `json:"received" jsonschema:"deliveries stored so far"`
	LastAt    time.Time     `json:"lastAt,omitzero"`
	Workspace string        `json:"workspace"`
	Service   string        `json:"service,omitempty"`
	Burst     string        `json:"burst,omitempty" jsonschema:"the pause that ends a burst"`
	Filter    WebhookFilter `json:"filter,omitzero"`
	Ignored   int64         `json:"ignored,omitempty" jsonschema:"deliveries that were signed, and not passed on"`
}

// WebhookResult is a webhook that was added or removed.
type WebhookResult struct {
	Webhook
	Secret string `json:"secret,omitempty" jsonschema:"of a new one, if Usher made it; no list shows it"`
	Guidance
}

// WebhookReply is the answer to a webhook's sender. It deliberately says nothing about the fleet.
type WebhookReply struct {
	MessageID string `json:"messageId"`
	Repeat    bool   `json:"repeat" jsonschema:"this delivery had come before, so nothing was stored"`
	Ignored   string `json:"ignored,omitempty" jsonschema:"why it is not passed on; there is then no message"`
}

// MetricsResult holds the present metrics, and says where Prometheus can scrape them.
type MetricsResult struct {
	URL       string `json:"url,omitempty" jsonschema:"empty unless metrics.listen is set"`
	TokenFile string `json:"tokenFile,omitempty" jsonschema:"it holds the bearer token for that"`
	Trouble   string `json:"trouble,omitempty" jsonschema:"why metrics.listen is not in force"`
	Text      string `json:"text" jsonschema:"in Prometheus's text format"`
}
