-- +goose Up
-- What two workers have been told of their conflicts. seat_id sorts before other_id.
CREATE TABLE told_overlaps (
    seat_id  TEXT NOT NULL,
    other_id TEXT NOT NULL,
    files    TEXT NOT NULL,
    notices  BIGINT NOT NULL,
    PRIMARY KEY (seat_id, other_id)
);

-- Work that has landed, and has yet to be compared with a worker's own.
CREATE TABLE landed_news (
    seat_id    TEXT NOT NULL,
    landing_id TEXT NOT NULL,
    PRIMARY KEY (seat_id, landing_id)
);

ALTER TABLE tasks ADD COLUMN files TEXT NOT NULL DEFAULT '{}';
