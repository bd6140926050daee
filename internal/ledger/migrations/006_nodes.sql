-- +goose Up
-- The machines of a cluster. A lone machine has no row.
CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    daemon     TEXT NOT NULL,
    version    TEXT NOT NULL,
    generation TEXT NOT NULL,
    seen_at    BIGINT NOT NULL,
    silent_at  BIGINT NOT NULL,
    missed_at  BIGINT NOT NULL
);

-- Requests on their way from one node to another, and their replies on the way back.
CREATE TABLE errands (
    id         TEXT PRIMARY KEY,
    node       TEXT NOT NULL,
    request    TEXT NOT NULL,
    reply      TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
