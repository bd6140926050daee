// Package ledger holds Usher's facts, in SQLite or PostgreSQL. It knows the SQL, and none of the rules.
//
// Write transactions run one at a time, on either database. So whatever one reads still holds when it
// commits, and "read, decide, save" is a conditional write.
package ledger

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
)

const readers = 4

// Ledger is an open database.
type Ledger struct {
	db      *sqlx.DB
	dialect dialect
	now     func() time.Time
	writer  chan *conn
	readers chan *conn

	mu      sync.Mutex
	changed chan struct{}
	queued  chan struct{}
}

// Write runs change in a transaction, and returns once that is durable. An error undoes all of it.
func (l *Ledger) Write(ctx context.Context, change func(*Tx) error) error {
	var done *Tx
	err := l.transact(ctx, l.writer, l.dialect.beginWrite, func(tx *Tx) error {
		done = tx
		first := scalar[int64](tx, `SELECT n FROM counter`+l.dialect.forUpdate)
		tx.counter, tx.now = first, At(l.now()) // taken under the lock, so both follow commit order
		err := change(tx)
		if err == nil && tx.counter != first {
			tx.exec(`UPDATE counter SET n = $1`, tx.counter)
		}
		return err
	})
	if err == nil && done.wrote {
		l.announce(done.queued)
	}
	return err
}

// Read runs look on one consistent view. It never waits for a writer.
func (l *Ledger) Read(ctx context.Context, look func(*Tx) error) error {
	return l.transact(ctx, l.readers, l.dialect.beginRead, look)
}

func (l *Ledger) transact(ctx context.Context, pool chan *conn, begin string, body func(*Tx) error) error {
	var c *conn
	select {
	case c = <-pool:
	case <-ctx.Done():
		return ctx.Err()
	}
	clean := false
	defer func() {
		if !clean { // after a failed statement or a panic, the connection's state is unknown
			c.discard()
		}
		pool <- c
	}()

	// A transaction is short, and one that has begun is seen through.
	tx := &Tx{ctx: context.WithoutCancel(ctx), conn: c, now: At(l.now())}
	tx.control(begin)
	err := body(tx)
	if err == nil {
		tx.control("COMMIT")
	} else {
		tx.control("ROLLBACK")
	}
	if tx.err != nil {
		return fmt.Errorf("ledger: %w", tx.err)
	}
	clean = true
	return err
}

// Changed is closed by the next commit that writes anything. Take it before reading, and no change is missed.
func (l *Ledger) Changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changed
}

// Queued is Changed for commits that give the relay work.
func (l *Ledger) Queued() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.queued
}

func (l *Ledger) announce(queued bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.changed)
	l.changed = make(chan struct{})
	if queued {
		close(l.queued)
		l.queued = make(chan struct{})
	}
}

// Close waits for running transactions. Later ones fail.
func (l *Ledger) Close() error {
	for _, pool := range []chan *conn{l.readers, l.writer} {
		for range cap(pool) {
			c := <-pool
			c.discard()
			defer func() { pool <- c }()
		}
	}
	return l.db.Close()
}
