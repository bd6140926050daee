package workflows

import "go.temporal.io/sdk/workflow"

// receipt waits for every ACK of a message. It reminds, once, a seat that has seen the message
// without acknowledging it, and at the deadline warns of each ACK that is missing.
func receipt(ctx workflow.Context, in Input) error {
	return begin(ctx, in).repeat("reminding or warning if due", steps.EnforceReceipts)
}

// invitation waits for an accept or a reject, with the same one reminder and one warning.
func invitation(ctx workflow.Context, in Input) error {
	return begin(ctx, in).repeat("reminding or warning if due", steps.EnforceInvitation)
}

// reminder waits for a time, and sends a message.
func reminder(ctx workflow.Context, in Input) error {
	return begin(ctx, in).repeat("sending the reminder if due", steps.SendReminder)
}

// archive waits until a group thread has been quiet with no agent running in it, and archives it.
func archive(ctx workflow.Context, in Input) error {
	return begin(ctx, in).repeat("archiving the thread if quiet", steps.ArchiveIfQuiet)
}

// retire waits until a seat has been offline for long enough with no open work, and ends it.
func retire(ctx workflow.Context, in Input) error {
	return begin(ctx, in).repeat("retiring the seat if idle", steps.RetireIfIdle)
}
