package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-fleet/usher/internal/harness"
)

// appServer is one visit to a seat's app-server.
type appServer struct {
	harness.Conn
	calls int
	// only is the seat's thread, in a server that others share.
	only string
	// news is what the server sent of its own accord during calls, if keepsNews is set.
	keepsNews bool
	news      []envelope
}

// caller makes one request of an app-server, however that is reached.
type caller func(ctx context.Context, method string, params, result any) error

const hello = `{"clientInfo":{"name":"usher","version":"1"},"capabilities":{"experimentalApi":true,"optOutNotificationMethods":` +
	`["item/agentMessage/delta","item/reasoning/summaryTextDelta","item/reasoning/textDelta","item/commandExecution/outputDelta"]}}`

func connect(ctx context.Context, s harness.Session) (*appServer, error) {
	conn, err := dial(ctx, s)
	if err != nil {
		return nil, err
	}
	a := &appServer{Conn: conn, only: s.Address}
	if err := a.call(ctx, "initialize", json.RawMessage(hello), &struct{}{}); err != nil {
		conn.Close()
		return nil, err
	}
	return a, nil
}

func (a *appServer) call(ctx context.Context, method string, params, result any) error {
	a.calls++
	err := a.Send(ctx, struct {
		ID     int    `json:"id"`
		Method string `json:"method"`
		Params any    `json:"params"`
	}{a.calls, method, params})
	for err == nil {
		var reply envelope
		switch err = a.Receive(ctx, &reply); {
		case err == nil && reply.Method != "" && a.keepsNews:
			a.news = append(a.news, reply)
		case err != nil || reply.Method != "" || string(reply.ID) != strconv.Itoa(a.calls):
		case reply.Error != nil:
			err = errors.New(reply.Error.Message)
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
	return fmt.Errorf("%s: %w", method, err)
}

func (a *appServer) nextNews(ctx context.Context) (m envelope, err error) {
	if len(a.news) == 0 {
		err = a.Receive(ctx, &m)
		return m, err
	}
	m, a.news = a.news[0], a.news[1:]
	return m, nil
}

type threadRef struct {
	ID string `json:"threadId"`
}

type thread struct {
	ID        string `json:"id"`
	Parent    string `json:"parentThreadId"`
	Nickname  string `json:"agentNickname"`
	Ephemeral bool   `json:"ephemeral"`
	Record    string `json:"path"`
	Dir       string `json:"cwd"`
	UsedAt    int64  `json:"recencyAt"`
	Status    struct {
		Type  string   `json:"type"`
		Flags []string `json:"activeFlags"`
	} `json:"status"`
}

func (t thread) active() bool { return t.Status.Type == "active" }

var errNoThread = errors.New("no conversation is open")

// threads lists those that are loaded, and picks the one that the TUI shows. /clear leaves the old one loaded,
// so that is taken to be the one that was last made or prompted.
func (a *appServer) threads(ctx context.Context) (shown thread, all []thread, err error) {
	var loaded struct{ Data []string }
	if err := a.call(ctx, "thread/loaded/list", struct{}{}, &loaded); err != nil {
		return shown, nil, err
	}
	for _, id := range loaded.Data {
		if a.only != "" && id != a.only {
			continue
		}
		var read struct{ Thread thread }
		if a.call(ctx, "thread/read", threadRef{id}, &read) == nil { // it may have closed since
			all = append(all, read.Thread)
		}
	}
	own := slices.DeleteFunc(slices.Clone(all), func(t thread) bool { return t.Ephemeral || t.Parent != "" })
	if len(own) == 0 || ctx.Err() != nil {
		return shown, nil, cmp.Or(ctx.Err(), errNoThread)
	}
	// Ids sort by when they were made.
	return slices.MaxFunc(own, func(a, b thread) int { return cmp.Or(cmp.Compare(a.UsedAt, b.UsedAt), strings.Compare(a.ID, b.ID)) }), all, nil
}

// runsUshersHooks reports whether all of them are loaded, enabled and trusted.
func runsUshersHooks(ctx context.Context, call caller, dir string) bool {
	var listed struct {
		Data []struct {
			Hooks []struct {
				Key, TrustStatus string
				Enabled          bool
			}
		}
	}
	if call(ctx, "hooks/list", map[string][]string{"cwds": {dir}}, &listed) != nil || len(listed.Data) == 0 {
		return false
	}
	runs := map[string]bool{}
	for _, hook := range listed.Data[0].Hooks {
		runs[hook.Key] = hook.Enabled && hook.TrustStatus == trusted
	}
	for _, event := range events {
		if !runs[hookKey(event.key)] {
			return false
		}
	}
	return true
}

func startTurn(ctx context.Context, call caller, threadID, text string) error {
	type input struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	return call(ctx, "turn/start", struct {
		threadRef
		Input []input `json:"input"`
	}{threadRef{threadID}, []input{{"text", text}}}, &struct{}{})
}
