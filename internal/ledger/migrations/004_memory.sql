-- +goose Up
CREATE TABLE notes (
    id        TEXT PRIMARY KEY,
    seq       BIGINT NOT NULL,
    workspace TEXT NOT NULL,
    author_id TEXT NOT NULL REFERENCES seats (id),
    body      TEXT NOT NULL,
    at        BIGINT NOT NULL
);

-- Where a seat was last told how things stand.
CREATE TABLE briefings (
    seat_id   TEXT PRIMARY KEY REFERENCES seats (id),
    launch_id TEXT NOT NULL,
    session   TEXT NOT NULL
);

CREATE TABLE blocks (
    thread_id TEXT NOT NULL REFERENCES threads (id),
    span      TEXT NOT NULL,
    author_id TEXT NOT NULL REFERENCES seats (id),
    body      TEXT NOT NULL,
    entries   TEXT NOT NULL,
    PRIMARY KEY (thread_id, span)
);

CREATE TABLE leases (
    thread_id  TEXT NOT NULL REFERENCES threads (id),
    span       TEXT NOT NULL,
    seat_id    TEXT NOT NULL REFERENCES seats (id),
    launch_id  TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (thread_id, span)
);
