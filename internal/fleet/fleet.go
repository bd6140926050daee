// Package fleet is Usher's rules. Each exported method is one ledger transaction, or a few that are each
// safe to repeat, and none has any effect outside the ledger.
package fleet

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/guest"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ledger"
)

// Fleet applies the rules on one node.
type Fleet struct {
	Ledger *ledger.Ledger
	// Node is this machine's id, and NodeName is set in a cluster.
	Node, NodeName string
	// Settings returns the settings in force.
	Settings func() config.Config
	Records  Records
	// Guests are the agents on this machine that were started by hand.
	Guests guest.Book
	// Room, when set, fails while this machine's disk has no room for new work.
	Room func() error
}

// Records reads what harnesses have written down. It is never called inside a transaction.
type Records interface {
	// Size is where the next line of a record will start.
	Size(record string) int64
	// Judge looks for an offer in the record of a launch of this harness.
	Judge(harnessName string, offer ledger.Offer) harness.Verdict
}

// txn is a transaction, with the rules that work inside one.
type txn struct {
	*ledger.Tx
	fleet *Fleet
}

func (t txn) settings() config.Config { return t.fleet.Settings() }

func write[T any](ctx context.Context, f *Fleet, change func(txn) (T, error)) (T, error) {
	return transact(ctx, f, f.Ledger.Write, change)
}

func read[T any](ctx context.Context, f *Fleet, look func(txn) (T, error)) (T, error) {
	return transact(ctx, f, f.Ledger.Read, look)
}

func transact[T any](ctx context.Context, f *Fleet, in func(context.Context, func(*ledger.Tx) error) error, body func(txn) (T, error)) (T, error) {
	var result, none T
	err := in(ctx, func(tx *ledger.Tx) (err error) {
		result, err = body(txn{tx, f})
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// update is write for a change that has no result and cannot be refused.
func (f *Fleet) update(ctx context.Context, change func(txn)) error {
	return f.Ledger.Write(ctx, func(tx *ledger.Tx) error {
		change(txn{tx, f})
		return nil
	})
}

// await returns once holds does, or patience has run out.
func (f *Fleet) await(ctx context.Context, patience time.Duration, holds func(txn) bool) error {
	timeout := time.After(patience)
	for {
		changed := f.Ledger.Changed()
		if ok, err := read(ctx, f, func(t txn) (bool, error) { return holds(t), nil }); ok || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-timeout:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
