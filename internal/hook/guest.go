package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"time"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/guest"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
)

// seatTimeout is for the one hook that may have to start the daemon.
const seatTimeout = 20 * time.Second

const notSetUp = "Usher is not set up yet. Run `usher setup` in a terminal, then start a new session."

// RunGuest is Run for the hooks in a harness's own settings. They stand down in a launch, which has its own.
func RunGuest(harnessName string) int {
	deadline := time.AfterFunc(runTimeout, func() { os.Exit(0) })
	agent, ok := harnesses.Guest(harnessName)
	c, err := client.New()
	if !ok || err != nil || c.Origin.Launch != "" {
		return 0
	}
	input, _ := io.ReadAll(os.Stdin) // half an input is not JSON
	visit, ok := agent.Visit(input, c.Env)
	if !ok {
		return 0
	}
	if !c.Home.HasStarted() {
		if visit.Fresh {
			tellPerson(notSetUp)
		}
		return 0
	}

	h := guestHook{daemon: c, book: guest.Book{Home: c.Home}, agent: agent, visit: visit}
	parent := proc.Find(os.Getppid())
	if h.guest, h.known = h.book.Find(parent, visit.Conversation); !h.known {
		h.guest = guest.Guest{Harness: harnessName, Process: parent, Conversation: visit.Conversation, Launch: ids.New("launch"), Dir: visit.Dir}
	}
	c.Origin = h.guest.Claim(c.Origin)
	switch {
	case visit.Leaving:
		h.book.Remove(h.guest)
	case visit.Calling:
		deadline.Reset(seatTimeout)
		h.takeSeat()
	default:
		return agent.Hook(harness.HookRun{
			Stdin: bytes.NewReader(input), Stdout: os.Stdout, Stderr: os.Stderr, Env: c.Env, Files: c.Home.Launch(h.guest.Launch), Report: h.report,
		})
	}
	return 0
}

type guestHook struct {
	daemon *client.Client
	book   guest.Book
	agent  harness.Guest
	visit  harness.Visit
	guest  guest.Guest
	// known says that the guest is in the book.
	known bool
}

func (h guestHook) report(event wire.HookEvent) wire.HookReply {
	event.Address = h.visit.Address
	if !h.book.Seated(h.guest) && !h.arrive(event) {
		return wire.HookReply{}
	}
	return report(h.daemon, event)
}

// arrive notes what a seat would need to know, and reports whether the conversation has got its old one back.
func (h guestHook) arrive(event wire.HookEvent) (seated bool) {
	if event.Moment != wire.SessionStarted && event.Moment != wire.Prompted {
		return false
	}
	if !h.known {
		h.book.Present() // which forgets those that have gone, though no daemon may ever look
		if h.agent.Prepare(h.book.Home.Launch(h.guest.Launch)) != nil {
			return false
		}
	}
	h.guest.Last = event
	if h.book.Put(h.guest) != nil || h.visit.Fresh {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), replyTimeout)
	defer cancel()
	grant, _ := client.Try(ctx, h.daemon, wire.TakeSeat, wire.SeatRequest{OnlyItsOwn: true}) // the next prompt asks again
	return grant.Launch != ""
}

// takeSeat gives the seat the agent's whole environment, for its workers to inherit.
func (h guestHook) takeSeat() {
	if !h.known || h.book.Seated(h.guest) {
		return
	}
	h.guest.Last.PermissionMode = cmp.Or(string(h.visit.Mode), h.guest.Last.PermissionMode)
	if h.book.Put(h.guest) == nil {
		_, _ = client.Do(context.Background(), h.daemon, wire.TakeSeat, "", wire.SeatRequest{}) // the tool's own call will say why not
	}
}

// tellPerson shows a line in the harness's terminal, and not to its model.
func tellPerson(line string) {
	_ = json.NewEncoder(os.Stdout).Encode(struct {
		Message string `json:"systemMessage"`
	}{line})
}
