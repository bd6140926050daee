package fleet_test

import (
	"strings"
	"testing"

	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/schemas"
)

const owner = ""

func TestMain(m *testing.M) {
	defer postgres.Stop()
	m.Run()
}

func ref(thread string) schemas.ThreadRef { return schemas.ThreadRef{Thread: thread} }

// group makes the thread "api", and seats that have all joined it.
func group(r *Rig, seats ...string) string {
	r.Seats(seats...)
	id := Do(r, seats[0], r.CreateThread, schemas.CreateThreadRequest{Name: "api"}).ThreadID
	for _, seat := range seats[1:] {
		Do(r, seat, r.Join, ref("api"))
	}
	return id
}

func askAck(r *Rig, from, to, deadline string) string {
	return Do(r, from, r.Send, schemas.SendRequest{Seat: to, Body: "Please.", RequireAck: []string{to}, Deadline: deadline}).MessageID
}

func warnings(r *Rig) []schemas.Obligation {
	return Do(r, owner, r.Warnings, schemas.WarningsRequest{Paging: schemas.Paging{Limit: 200}}).Items
}

func receipt(r *Rig, messageID string) schemas.Obligation {
	return Do(r, owner, r.Receipts, schemas.ReceiptsRequest{MessageID: messageID}).Items[0]
}

// waiting is what is stored for a seat, without taking it.
func waiting(r *Rig, seat string) []schemas.Message {
	return Do(r, seat, r.Inbox, schemas.InboxRequest{Peek: true, Paging: schemas.Paging{Limit: 200}}).Items
}

func ofKind(kind schemas.MessageKind, mail []schemas.Message) (found []schemas.Message) {
	for _, m := range mail {
		if m.Kind == kind {
			found = append(found, m)
		}
	}
	return found
}

func bodies(mail []schemas.Message) string {
	var all []string
	for _, m := range mail {
		all = append(all, m.Body)
	}
	return strings.Join(all, "|")
}
