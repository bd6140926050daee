package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/usher-fleet/usher/internal/harness"
)

var _ harness.PromptWatcher = Harness{}

// watch is a lasting visit to an app-server. It subscribes to a thread from its first prompt to the end of that turn,
// and is then sent the same requests as the TUI. The first of the two to answer wins.
type watch struct {
	server     *appServer
	prompts    *prompts
	subscribed map[string]bool
	known      map[string]thread
}

// WatchPrompts implements harness.PromptWatcher.
func (Harness) WatchPrompts(ctx context.Context, s harness.Session, ask harness.Asker, found func([]string)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server, err := connect(ctx, s)
	if err != nil {
		return err
	}
	defer server.Close()
	w := &watch{server: server, subscribed: map[string]bool{}, known: map[string]thread{}}
	w.prompts = &prompts{ask: ask, subagentOf: w.subagentOf, send: func(m envelope) {
		_ = server.Send(ctx, m) // a broken connection ends the watch, and the next one sends it again
	}}

	server.keepsNews = true
	_, all, err := server.threads(ctx)
	for _, t := range all {
		err = cmp.Or(err, w.follow(ctx, t))
	}
	var open []string
	for err == nil && len(server.news) > 0 {
		var invocation string
		invocation, err = w.next(ctx)
		open = append(open, invocation)
	}
	if err == nil {
		found(open)
	}
	for err == nil {
		_, err = w.next(ctx)
	}
	return err
}

func (w *watch) next(ctx context.Context) (invocation string, err error) {
	m, err := w.server.nextNews(ctx)
	var about struct {
		thread
		threadRef
	}
	changed := m.Method == "thread/status/changed"
	if changed || isPrompt(m.Method) {
		_ = json.Unmarshal(m.Params, &about) // what has no thread is not the seat's
		about.thread.ID = about.threadRef.ID
	}
	switch {
	case changed && about.Status.Type == "notLoaded" && about.thread.ID == w.server.only:
		return "", errNoThread // a shared server outlasts the launch
	case changed:
		return "", w.follow(ctx, about.thread)
	case isPrompt(m.Method) && !w.isSeats(ctx, about.thread.ID):
		return "", nil
	}
	return w.prompts.take(ctx, m), err
}

// follow subscribes to a thread that waits, and lets go of one whose turn is over, so that the server can unload it.
func (w *watch) follow(ctx context.Context, t thread) error {
	waits := slices.ContainsFunc(t.Status.Flags, func(flag string) bool { return waitingFor[flag] != "" })
	switch {
	case !t.active():
		delete(w.subscribed, t.ID)
		delete(w.known, t.ID)
		_ = w.server.call(ctx, "thread/unsubscribe", threadRef{t.ID}, &struct{}{}) // it may have been unloaded
		return nil
	case w.subscribed[t.ID] || !waits || !w.isSeats(ctx, t.ID):
		return nil
	}
	var resumed struct {
		Turns struct {
			Data []struct {
				Items []editItem `json:"items"`
			} `json:"data"`
		} `json:"initialTurnsPage"`
	}
	params := json.RawMessage(`{"threadId":` + string(asJSON(t.ID)) + `,"excludeTurns":true,"initialTurnsPage":{"limit":1,"sortDirection":"desc","itemsView":"full"}}`)
	// The open requests follow the reply, so a second reply comes after them all.
	for range 2 {
		if err := w.server.call(ctx, "thread/resume", params, &resumed); err != nil {
			return err
		}
	}
	w.subscribed[t.ID] = true
	for _, turn := range resumed.Turns.Data {
		for _, i := range turn.Items {
			w.prompts.note(i)
		}
	}
	return nil
}

// isSeats reports whether a thread is the seat's or one of its subagents', which on a shared server it may not be.
func (w *watch) isSeats(ctx context.Context, id string) bool {
	for ; id != ""; id = w.known[id].Parent {
		if _, known := w.known[id]; !known {
			var read struct{ Thread thread }
			if w.server.call(ctx, "thread/read", threadRef{id}, &read) == nil {
				w.known[id] = read.Thread
			}
		}
		if w.server.only == "" || w.server.only == id {
			return true
		}
	}
	return false
}

func (w *watch) subagentOf(id string) string {
	if t := w.known[id]; t.Parent != "" {
		return cmp.Or(t.Nickname, t.ID)
	}
	return ""
}
