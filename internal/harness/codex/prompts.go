package codex

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// envelope is any message to or from an app-server.
type envelope struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *struct {
		Message string `json:"message"`
	} `json:"error,omitempty"`
}

// prompts takes an app-server's requests to the queue of questions, and sends their rulings back.
// Whoever reads from the server passes it every message, in order.
type prompts struct {
	ask harness.Asker
	// send is called from several goroutines. Its requests have the id "steer", and their results can be ignored.
	send func(envelope)
	// subagentOf names the subagent whose thread this is, and is empty for the seat's own.
	subagentOf func(thread string) string
	// noDialog says that no TUI shares the requests, so that each must be answered.
	noDialog bool

	mu    sync.Mutex
	open  map[string]context.CancelCauseFunc // by request id
	edits map[string][]fileChange            // by item id
}

// editItem is a step of a turn, of which only an edit has changes.
type editItem struct {
	ID      string       `json:"id"`
	Changes []fileChange `json:"changes"`
}

// take returns at once. For a request that it is now asking, it gives the invocation.
func (p *prompts) take(ctx context.Context, m envelope) (invocation string) {
	var news struct {
		Item    editItem        `json:"item"`
		Request json.RawMessage `json:"requestId"`
	}
	switch {
	case isPrompt(m.Method) && m.ID != nil:
		return p.begin(ctx, m)
	case m.Method == "item/started" && json.Unmarshal(m.Params, &news) == nil:
		p.note(news.Item)
	case m.Method == "item/completed" && json.Unmarshal(m.Params, &news) == nil:
		p.note(editItem{ID: news.Item.ID})
	case m.Method == "serverRequest/resolved" && json.Unmarshal(m.Params, &news) == nil:
		p.mu.Lock()
		defer p.mu.Unlock()
		if withdraw := p.open[string(news.Request)]; withdraw != nil {
			withdraw(harness.ErrWithdrawn)
			delete(p.open, string(news.Request))
		}
	}
	return ""
}

// note keeps an edit's files for as long as it may be asked about.
func (p *prompts) note(i editItem) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.edits == nil {
		p.edits = map[string][]fileChange{}
	}
	if p.edits[i.ID] = i.Changes; len(i.Changes) == 0 {
		delete(p.edits, i.ID)
	}
}

func (p *prompts) begin(ctx context.Context, m envelope) (invocation string) {
	r := request{method: m.Method}
	readable := json.Unmarshal(m.Params, &r) == nil
	invocation = r.Thread + " " + r.Item + " " + string(m.ID)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[string(m.ID)] != nil { // it is sent again with each subscription
		return invocation
	}
	if p.open == nil {
		p.open = map[string]context.CancelCauseFunc{}
	}
	ctx, p.open[string(m.ID)] = context.WithCancelCause(ctx)
	prompt, answerable := r.prompt(p.edits[r.Item])
	prompt.Subagent = p.subagentOf(r.Thread)
	ask := p.ask
	if !readable || !answerable {
		ask = func(context.Context, string, schemas.Prompt) wire.Ruling { return wire.Ruling{} }
	}
	if p.noDialog {
		ask = ask.Unattended()
	}
	go func() {
		if ruling := ask(ctx, invocation, prompt); ruling.Decision != "" && ctx.Err() == nil {
			p.reply(m.ID, r, ruling)
		}
	}()
	return invocation
}

func (p *prompts) reply(id json.RawMessage, r request, ruling wire.Ruling) {
	// A refusal has no field for its reason, so that joins the turn, where the model finds it beside the refusal.
	if ruling.Decision == schemas.Deny && r.method != userInput {
		type input struct {
			Type string `json:"type"`
			Text string `json:"text"`
		}
		p.send(envelope{ID: asJSON("steer"), Method: "turn/steer", Params: asJSON(struct {
			threadRef
			Turn  string  `json:"expectedTurnId"`
			Input []input `json:"input"`
		}{threadRef{r.Thread}, r.Turn, []input{{"text", "[Usher] " + ruling.Message}}})})
	}
	p.send(envelope{ID: id, Result: asJSON(r.respond(ruling))})
}

func asJSON(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // only this package's own types, and JSON that was already parsed
	}
	return data
}
