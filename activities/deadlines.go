package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
)

// EnforceReceipts reminds or warns, whichever is due, for a message's ACKs.
func (a *Activities) EnforceReceipts(ctx context.Context, messageID string) (fleet.Progress, error) {
	return a.fleet.EnforceReceipts(ctx, messageID)
}

// EnforceInvitation reminds or warns, whichever is due, for an invitation.
func (a *Activities) EnforceInvitation(ctx context.Context, id string) (fleet.Progress, error) {
	return a.fleet.EnforceInvitation(ctx, id)
}

// WatchHandoff fails a handoff whose prerequisite has, and warns of one that is overdue.
func (a *Activities) WatchHandoff(ctx context.Context, id string) (fleet.HandoffStatus, error) {
	return a.fleet.WatchHandoff(ctx, id)
}

// Assign invites a handoff's seat, stores its assignment and lets any hire start.
func (a *Activities) Assign(ctx context.Context, id string) (fleet.HandoffStatus, error) {
	failpoint.Reach("assigning")
	defer failpoint.Reach("assigned")
	return a.fleet.Assign(ctx, id)
}

// SendReminder sends a reminder if its time has come.
func (a *Activities) SendReminder(ctx context.Context, id string) (fleet.Progress, error) {
	return a.fleet.SendReminder(ctx, id)
}

// ArchiveIfQuiet archives a group thread in which nothing has happened for long enough.
func (a *Activities) ArchiveIfQuiet(ctx context.Context, threadID string) (fleet.Progress, error) {
	return a.fleet.ArchiveIfQuiet(ctx, threadID)
}

// RetireIfIdle retires a seat that has been offline for long enough with no open work.
func (a *Activities) RetireIfIdle(ctx context.Context, seatID string) (fleet.Progress, error) {
	return a.fleet.RetireIfIdle(ctx, seatID)
}
