package bridge

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// seatCall names a call, in the _meta of its request and of its result.
type seatCall struct {
	ID string `json:"id"`
}

// callMeta is what clients say of a tool call.
type callMeta struct {
	SeatCall *seatCall `json:"usher/seat-call"`

	ClaudeToolUse string `json:"claudecode/toolUseId"`

	CodexCall    string `json:"callId"`
	CodexThread  string `json:"threadId"`
	CodexSession string `json:"sessionId"`
}

// attribute says whether a request is a subagent's, and gives it its id: the client's own,
// else one that the harness's id for this tool call always gives, else a new one.
func (b *bridge) attribute(ctx context.Context, req *wire.Request, raw *mcp.Meta) error {
	var meta callMeta
	encoded, _ := json.Marshal(raw) // it was JSON a moment ago
	if err := json.Unmarshal(encoded, &meta); err != nil {
		return schemas.InvalidArgument.Errorf("cannot read _meta: %v", err).WithHint(`A call id is given as {"usher/seat-call": {"id": "…"}}.`)
	}
	origin := &req.Origin
	if b.guest != nil {
		if err := b.guest.take(ctx, origin, meta.CodexSession); err != nil {
			return err
		}
	}
	origin.Subagent = meta.CodexThread != meta.CodexSession || harness.BySubagent(b.daemon.Home.Launch(origin.Launch), meta.ClaudeToolUse)

	switch toolCall := cmp.Or(meta.ClaudeToolUse, meta.CodexCall); {
	case meta.SeatCall != nil:
		req.CallID = meta.SeatCall.ID
	case toolCall != "":
		req.CallID = ids.Derive("call", origin.Launch, origin.As, meta.CodexThread, toolCall)
	default:
		req.CallID = ids.New("call")
	}
	return ids.CheckCall(req.CallID)
}
