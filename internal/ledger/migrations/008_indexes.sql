-- Indexes of what is open or recent, so that the usual questions never read the whole past.

-- +goose Up
CREATE INDEX seats_open ON seats (seq) WHERE ended_at = 0;
CREATE INDEX seats_ended ON seats (ended_at) WHERE ended_at <> 0;
CREATE INDEX handoffs_open_by_seq ON handoffs (seq) WHERE ended_at = 0;
CREATE INDEX handoffs_ended ON handoffs (ended_at) WHERE ended_at <> 0;
CREATE INDEX obligations_pending ON obligations (kind, seq) WHERE state = 'pending';
CREATE INDEX obligations_awaited ON obligations (asker_id, seq) WHERE state = 'pending';
CREATE INDEX obligations_overdue ON obligations (due_at, seq, missed_at) WHERE state = 'pending' AND missed_at > 0;
CREATE INDEX deliveries_in_doubt ON deliveries (settled_at) WHERE state = 'uncertain';

-- A page of a seat's threads is then read in order, however many it is in.
ALTER TABLE members ADD COLUMN thread_seq BIGINT NOT NULL DEFAULT 0;
UPDATE members SET thread_seq = (SELECT seq FROM threads WHERE id = thread_id);
DROP INDEX members_by_seat;
CREATE INDEX members_by_seat ON members (seat_id, state, thread_seq);
