package schemas

import "time"

// Operations on what the daemon serves over HTTP. They are the owner's.
var (
	AddWebhook    = Op[AddWebhookRequest, WebhookResult]{Name: "add_webhook", Changes: true}
	RemoveWebhook = Op[WebhookRef, WebhookResult]{Name: "remove_webhook", Changes: true}
	ListWebhooks  = Op[Paging, Page[Webhook]]{Name: "list_webhooks"}
	Metrics       = Op[struct{}, MetricsResult]{Name: "metrics"}
)

// AddWebhookRequest makes a script's seat, as which whoever has the secret can post to one seat or one thread.
type AddWebhookRequest struct {
	Name     string `json:"name" jsonschema:"of the new seat, and the end of the URL"`
	Seat     string `json:"seat,omitempty"`
	Thread   string `json:"thread,omitempty"`
	Priority int    `json:"priority,omitempty" jsonschema:"of its messages; the default, 0, wakes"`
}

// WebhookRef names a webhook.
type WebhookRef struct {
	Name string `json:"name"`
}

// Webhook is a way in for a tracker or for CI.
type Webhook struct {
	Name      string    `json:"name"`
	URL       string    `json:"url,omitempty"`
	Trouble   string    `json:"trouble,omitempty" jsonschema:"why it has no URL"`
	Seat      string    `json:"seat,omitempty"`
	Thread    string    `json:"thread,omitempty"`
	Priority  int       `json:"priority"`
	Received  int64     `json:"received" jsonschema:"messages stored so far"`
	LastAt    time.Time `json:"lastAt,omitzero"`
	Workspace string    `json:"workspace"`
}

// WebhookResult is a webhook that was added or removed.
type WebhookResult struct {
	Webhook
	Secret string `json:"secret,omitempty" jsonschema:"of a new one; no list shows it"`
	Guidance
}

// WebhookReply is all that a sender learns. How the fleet stands is not its business.
type WebhookReply struct {
	MessageID string `json:"messageId"`
	Repeat    bool   `json:"repeat" jsonschema:"this delivery had come before, so nothing was stored"`
}

// MetricsResult is the metrics as they stand, and where Prometheus finds them.
type MetricsResult struct {
	URL       string `json:"url,omitempty" jsonschema:"empty unless metrics.listen is set"`
	TokenFile string `json:"tokenFile,omitempty" jsonschema:"it holds the bearer token for that"`
	Trouble   string `json:"trouble,omitempty" jsonschema:"why metrics.listen is not in force"`
	Text      string `json:"text" jsonschema:"in Prometheus's text format"`
}
