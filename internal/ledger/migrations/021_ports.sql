-- +goose Up
-- A block of ports belongs to one checkout on one node: a seat's worktree, or one of Usher's own.
CREATE TABLE port_blocks (
    id          TEXT PRIMARY KEY,
    node        TEXT NOT NULL,
    first_port  BIGINT NOT NULL,
    port_count  BIGINT NOT NULL,
    listening   TEXT NOT NULL,
    teardown_id TEXT NOT NULL
);
