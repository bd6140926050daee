package ledger

import (
	"context"
	"fmt"
)

// maxBatch is small, so that some clients prepare their next write while the others' are carried out.
const maxBatch = 8

// batch is the writes that share one commit, and so one wait for the disk. Each sees those before it, and can be
// undone alone. It belongs to whoever holds the writer's connection.
type batch struct {
	frame   *Tx // begins and commits
	size    int
	counted int64 // the counter as stored
	// kept is the statements of the writes that stand. To undo one, the batch goes back to its start and runs these again:
	// that is rare, and a savepoint for each write would cost a fifth of its time.
	kept   []statement
	queued bool
	ended  chan struct{}
}

// Write runs change in a transaction, and returns once that is durable. An error undoes all of it.
func (l *Ledger) Write(ctx context.Context, change func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// From here it is seen through: the write before it may be counting on it to commit.
	l.waiting.Add(1)
	c := <-l.writer
	l.waiting.Add(-1)
	if l.batch == nil {
		l.batch = l.begin(ctx, c)
	}
	b := l.batch
	err := l.join(b, change)
	<-b.ended // a refusal waits too, since it may rest on what the others wrote
	if b.frame.err != nil {
		return fmt.Errorf("ledger: %w", b.frame.err)
	}
	return err
}

func (l *Ledger) begin(ctx context.Context, c *conn) *batch {
	frame := l.start(ctx, c, l.dialect.beginWrite)
	frame.counter = scalar[int64](frame, `SELECT n FROM counter`+l.dialect.forUpdate)
	frame.control("SAVEPOINT batch")
	return &batch{frame: frame, counted: frame.counter, ended: make(chan struct{})}
}

// join adds one write to the batch, and passes the connection on. Whoever finds nobody waiting commits.
func (l *Ledger) join(b *batch, change func(*Tx) error) (err error) {
	frame := b.frame
	// Numbers and time are taken under the lock, so both follow commit order.
	tx := &Tx{ctx: frame.ctx, conn: frame.conn, err: frame.err, counter: frame.counter, now: At(l.Now())}
	kept := false
	defer func() { // also after a panic
		if len(tx.written) > 0 && !kept || tx.err != nil {
			frame.control("ROLLBACK TO SAVEPOINT batch")
			for _, s := range b.kept {
				frame.control(s.query, s.args...)
			}
		}
		if b.size++; b.size == maxBatch || l.waiting.Load() == 0 || frame.err != nil {
			l.commit(b)
		}
		l.writer <- frame.conn
	}()

	if err = change(tx); tx.err != nil {
		return fmt.Errorf("ledger: %w", tx.err)
	}
	if kept = err == nil; kept {
		frame.counter, b.kept, b.queued = tx.counter, append(b.kept, tx.written...), b.queued || tx.queued
	}
	return err
}

func (l *Ledger) commit(b *batch) {
	if b.frame.counter != b.counted {
		b.frame.exec(`UPDATE counter SET n = $1`, b.frame.counter)
	}
	if l.link != nil && len(b.kept) > 0 {
		b.frame.control(`SELECT pg_notify('`+channel+`', $1)`, fmt.Sprint(l.link.id, " ", b.queued))
	}
	if b.frame.control("COMMIT"); b.frame.err != nil {
		b.frame.conn.discard()
	}
	if len(b.kept) > 0 { // a commit whose answer was lost may have happened
		l.announce(b.queued)
	}
	l.batch = nil
	close(b.ended)
}
