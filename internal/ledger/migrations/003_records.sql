-- +goose Up
-- A row for each time that a seat's agent began to write to another record.
CREATE TABLE records (
    seq         BIGINT PRIMARY KEY,
    seat_id     TEXT NOT NULL REFERENCES seats (id),
    occupant_id TEXT NOT NULL REFERENCES occupants (id),
    harness     TEXT NOT NULL,
    path        TEXT NOT NULL,
    since       BIGINT NOT NULL
);
CREATE INDEX records_by_seat ON records (seat_id, seq);
