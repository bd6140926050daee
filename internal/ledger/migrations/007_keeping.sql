-- +goose Up
-- The size of a body that retention has dropped. A summary's chunks are cut by size, and must not move.
ALTER TABLE messages ADD COLUMN dropped_bytes BIGINT NOT NULL DEFAULT 0;

CREATE TABLE grants (
    id         TEXT PRIMARY KEY,
    seq        BIGINT NOT NULL,
    seat_id    TEXT NOT NULL REFERENCES seats (id),
    digest     TEXT NOT NULL UNIQUE,
    tools      TEXT NOT NULL,
    file       TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL
);
