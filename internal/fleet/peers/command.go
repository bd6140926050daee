package peers

import (
	"cmp"
	"context"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/schemas"
)

const runsCommands = "runs a command on a peer"

// OpenCommand checks that a caller may use `usher --on`, and introduces it.
func OpenCommand(
	ctx context.Context, f *core.Fleet, c core.Call, name string,
) (p ledger.Peer, from protocol.Caller, err error) {
	err = core.Check(ctx, f, func(tx *core.Tx) (err error) {
		p, err = Find(tx, name)
		if err := cmp.Or(core.CheckOwnerInPerson(c, runsCommands), err); err != nil {
			return err
		}
		from = Introduce(tx, p, c)
		return core.CheckLets(p, schemas.AllowOwner, "run a command there")
	})
	return p, from, err
}

// AdmitCommand refuses all but the owner in person of a peer that may act as the owner here.
func AdmitCommand(ctx context.Context, f *core.Fleet, peerID string, from protocol.Caller) error {
	p, err := Read(ctx, f, peerID)
	if err := cmp.Or(err, checkMay(p, schemas.AllowOwner, "run a command")); err != nil {
		return err
	}
	if !from.Person || from.Seat.ID != ledger.OwnerID || from.Seat.Yours {
		return schemas.NotAllowed.Errorf("only the owner %s", runsCommands).WithHint("Run it from a shell of your own.")
	}
	return nil
}
