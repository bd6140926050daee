package fleet

import (
	"slices"

	"github.com/usher-fleet/usher/schemas"
)

// settling lists the calls that finish or end what was accepted. The last of the disk is kept for them.
var settling = []string{
	schemas.Ack.Name, schemas.Accept.Name, schemas.Reject.Name, schemas.Answer.Name, schemas.MessageLead.Name,
	schemas.CancelHandoff.Name, schemas.CancelReminder.Name, schemas.Dismiss.Name, schemas.Retire.Name,
	schemas.Interrupt.Name, schemas.Pause.Name, schemas.RevokeGrant.Name,
}

// checkRoom refuses new work while the disk is all but full. A send that waited out an outage is not new.
func (f *Fleet) checkRoom(c Call) error {
	if f.Room == nil || c.Peer.Seen != nil || slices.Contains(settling, c.Op) {
		return nil
	}
	return f.Room()
}
