-- The issues that Usher has taken from a forge's tracker.

-- +goose Up
CREATE TABLE issues (
    id TEXT PRIMARY KEY,
    seq BIGINT NOT NULL,
    address TEXT NOT NULL,
    forge_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    label TEXT NOT NULL,
    digest TEXT NOT NULL,
    doubt TEXT NOT NULL,
    taken_at BIGINT NOT NULL,
    missed_at BIGINT NOT NULL,
    withdrawn TEXT NOT NULL,
    to_close BOOLEAN NOT NULL,
    close_asked_at BIGINT NOT NULL,
    failing TEXT NOT NULL
);
CREATE INDEX issues_by_address ON issues (address, seq);
CREATE INDEX issues_by_forge ON issues (forge_id, number);
