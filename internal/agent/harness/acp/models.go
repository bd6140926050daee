package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"

	"github.com/usher-fleet/usher/internal/agent/harness/drive"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/schemas"
)

// The categories of option that a hire can choose.
const (
	ModelOption  = "model"
	EffortOption = "thought_level"
)

// Session is the answer to session/new, session/load or session/resume.
type Session struct {
	ID      string   `json:"sessionId"`
	Options []Option `json:"configOptions"`
	// Offered has left the protocol, in favour of Options. Some agents have only this.
	Offered struct {
		Current string `json:"currentModelId"`
		All     []struct {
			ID                string `json:"modelId"`
			Name, Description string
		} `json:"availableModels"`
	} `json:"models"`
}

// Option is a setting of a session's, or a group of its values, or one value.
type Option struct {
	ID, Category, Name, Value string
	Current                   json.RawMessage `json:"currentValue"`
	Options                   []Option
}

// Option finds the one of a category. Its ID is empty if there is none.
func (s Session) Option(category string) Option {
	for _, o := range s.Options {
		if o.Category == category {
			return o
		}
	}
	return Option{}
}

func (o Option) values() (values []Option) {
	for _, inner := range o.Options {
		if inner.Value != "" {
			values = append(values, inner)
		}
		values = append(values, inner.values()...)
	}
	return values
}

// Models lists those that the session offers.
func (s Session) Models() (models []schemas.Model) {
	var efforts []string
	for _, level := range s.Option(EffortOption).values() {
		efforts = append(efforts, level.Value)
	}
	provider := regexp.MustCompile(`^\$runtime\|\w+\||\([\w-]+\)$`) // Qwen adds that, but its --model takes none
	for _, m := range s.Offered.All {
		models = append(models, schemas.Model{
			Name: provider.ReplaceAllString(m.ID, ""), Description: cmp.Or(m.Description, m.Name),
			Default: m.ID == s.Offered.Current, Efforts: efforts,
		})
	}
	if option := s.Option(ModelOption); models == nil {
		for _, v := range option.values() {
			models = append(models, schemas.Model{
				Name: v.Value, Description: v.Name, Efforts: efforts,
				Default: v.Value == drive.Decode[string](option.Current),
			})
		}
	}
	return models
}

// Models implements drive.Harness. It does without the SDK, since the usher command runs it.
func (h Harness) Models(ctx context.Context, env environ.Env) ([]schemas.Model, error) {
	type message struct {
		Version string                    `json:"jsonrpc"`
		ID      string                    `json:"id"`
		Method  string                    `json:"method,omitempty"`
		Params  json.RawMessage           `json:"params,omitempty"`
		Result  json.RawMessage           `json:"result,omitempty"`
		Error   *struct{ Message string } `json:"error,omitempty"`
	}
	var session Session
	argv := append([]string{env.Expand(h.descriptor.ProgramName())}, h.args...)
	err := drive.Query(ctx, env, argv, func(ctx context.Context, pipe *drive.Pipe) error {
		drive.Listen(pipe, func(m message) {
			if m.Error != nil {
				pipe.Answer(m.ID, nil, errors.New(m.Error.Message))
			} else if m.Method == "" {
				pipe.Answer(m.ID, m.Result, nil)
			}
		})
		call := func(method, params string, result any) error {
			return pipe.Call(ctx, func(id string) any {
				return message{Version: "2.0", ID: id, Method: method, Params: json.RawMessage(params)}
			}, result)
		}
		if err := call("initialize", `{"protocolVersion":1,"clientCapabilities":{}}`, &struct{}{}); err != nil {
			return err
		}
		return call("session/new", `{"cwd":"/","mcpServers":[]}`, &session)
	})
	return session.Models(), err
}
