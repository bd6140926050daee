-- +goose Up
-- A webhook lasts as long as its seat. It posts to a thread, or else to whichever seat has a name in its workspace.
CREATE TABLE webhooks (
    id        TEXT PRIMARY KEY REFERENCES seats (id),
    seq       BIGINT NOT NULL,
    secret    TEXT NOT NULL,
    to_name   TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    priority  BIGINT NOT NULL,
    received  BIGINT NOT NULL,
    last_at   BIGINT NOT NULL
);
