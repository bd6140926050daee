-- +goose Up
CREATE TABLE questions (
    id         TEXT PRIMARY KEY,
    seq        BIGINT NOT NULL,
    seat_id    TEXT NOT NULL REFERENCES seats (id),
    launch_id  TEXT NOT NULL REFERENCES launches (id),
    asker      TEXT NOT NULL,
    request    TEXT NOT NULL,
    lead_id    TEXT NOT NULL,
    state      TEXT NOT NULL,
    asked_at   BIGINT NOT NULL,
    due_at     BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    ruling     TEXT NOT NULL,
    by_id      TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    settled_at BIGINT NOT NULL
);
CREATE INDEX questions_by_seq ON questions (seq);
CREATE INDEX questions_waiting ON questions (seq) WHERE state = 'waiting';
CREATE INDEX questions_by_launch ON questions (launch_id, settled_at);

-- A rule is for one workspace, or else for one launch.
CREATE TABLE rules (
    id        TEXT PRIMARY KEY,
    seq       BIGINT NOT NULL,
    workspace TEXT NOT NULL,
    launch_id TEXT NOT NULL,
    decision  TEXT NOT NULL,
    rule      TEXT NOT NULL,
    by_id     TEXT NOT NULL REFERENCES seats (id)
);
