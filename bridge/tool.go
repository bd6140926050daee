package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/contract"
	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// tool offers an operation as a tool.
func tool[Req, Res any](b *bridge, name string, op schemas.Op[Req, Res], description string) server.ServerTool {
	return toolFor(b, name, description, func(args Req) (operation, error) { return as(b, op, args), nil })
}

// operation is what a tool call asks of the daemon.
type operation struct {
	request wire.Request
	changes bool
}

func as[Req, Res any](b *bridge, op schemas.Op[Req, Res], args Req) operation {
	return operation{request: client.NewRequest(b.daemon, op, "", args), changes: op.Changes}
}

// toolFor offers a tool whose arguments choose its operation.
func toolFor[Args any](b *bridge, name, description string, choose func(Args) (operation, error)) server.ServerTool {
	schema := contract.Schema(reflect.TypeFor[Args]())
	encoded, _ := json.Marshal(schema) // a schema always encodes
	return server.ServerTool{
		Tool: mcp.NewToolWithRawSchema(name, description, encoded),
		Handler: func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			args, err := readArguments[Args](call.Params.RawArguments, schema)
			if err != nil {
				return failure(err), nil
			}
			op, err := choose(args)
			if err == nil {
				err = b.attribute(&op.request, call.Params.Meta)
			}
			if err != nil {
				return failure(err), nil
			}
			// A call that has begun is seen through, so that its result is there when the client asks again.
			return b.send(context.WithoutCancel(ctx), op), nil
		},
	}
}

func readArguments[Args any](raw json.RawMessage, schema *jsonschema.Schema) (args Args, err error) {
	if len(raw) == 0 {
		return args, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&args); err != nil {
		return args, schemas.InvalidArgument.Errorf("cannot read the arguments: %.200s", strings.TrimPrefix(err.Error(), "json: ")).
			WithHint("This tool takes: %s.", strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", "))
	}
	return args, nil
}

// send keeps a changing call in the journal until its result has left this process.
func (b *bridge) send(ctx context.Context, op operation) *mcp.CallToolResult {
	id := op.request.CallID
	if op.changes {
		if err := b.calls.Add(op.request); err != nil {
			return failure(err)
		}
		failpoint.Reach("bridge-journalled")
	}
	var answer json.RawMessage
	err := b.daemon.Send(ctx, op.request, &answer)
	result := mcp.NewToolResultStructured(answer, string(answer))
	if err != nil {
		result = failure(err)
	}

	var page struct{ Offer string }
	switch {
	case op.changes:
		failpoint.Reach("bridge-answered")
		result.Meta = mcp.NewMetaFromMap(map[string]any{"usher/seat-call": seatCall{ID: id}})
		if schemas.CodeOf(err) != schemas.OutcomeUnknown {
			b.out.after(id, func() { b.calls.Remove(id) })
		}
	case !b.daemon.Origin.Bridge && json.Unmarshal(answer, &page) == nil && page.Offer != "":
		// This client keeps no record that could prove what it was shown.
		b.out.after(page.Offer, func() {
			_, _ = client.Do(ctx, b.daemon, wire.ConfirmInbox, "", wire.Confirmation{Offer: page.Offer, Shown: true})
		})
	}
	return result
}

// failure says the same in both forms: for an error, a harness shows the model the text.
func failure(err error) *mcp.CallToolResult {
	reply := wire.Reply{Error: schemas.AsError(err)}
	encoded, _ := json.Marshal(reply) // strings always encode
	result := mcp.NewToolResultStructured(reply, string(encoded))
	result.IsError = true
	return result
}
