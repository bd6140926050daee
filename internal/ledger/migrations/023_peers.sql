-- +goose Up
CREATE TABLE peers (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    destination TEXT NOT NULL,
    program     TEXT NOT NULL,
    allowed     TEXT NOT NULL,
    hello       TEXT NOT NULL,
    up          BOOLEAN NOT NULL,
    since       BIGINT NOT NULL,
    heard_at    BIGINT NOT NULL,
    trouble     TEXT NOT NULL,
    retry_at    BIGINT NOT NULL,
    sent        BIGINT NOT NULL,
    answered    BIGINT NOT NULL,
    taken       BIGINT NOT NULL,
    removed_at  BIGINT NOT NULL,
    forgotten   BOOLEAN NOT NULL
);
CREATE UNIQUE INDEX peers_by_name ON peers (name) WHERE removed_at = 0;

-- The outbox. A row goes once its peer has answered it.
CREATE TABLE peer_calls (
    peer_id TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    id      TEXT NOT NULL,
    kind    TEXT NOT NULL,
    ref     TEXT NOT NULL,
    seat_id TEXT NOT NULL,
    body    TEXT NOT NULL,
    at      BIGINT NOT NULL,
    PRIMARY KEY (peer_id, seq)
);
CREATE INDEX peer_calls_by_ref ON peer_calls (ref);

-- The seats here that a peer has to do with.
CREATE TABLE peer_contacts (
    seat_id TEXT NOT NULL,
    peer_id TEXT NOT NULL,
    PRIMARY KEY (seat_id, peer_id)
);

-- What was last known of a peer, and of each of its seats.
CREATE TABLE peer_reports (
    id        TEXT PRIMARY KEY,
    seq       BIGINT NOT NULL,
    digest    TEXT NOT NULL,
    since     BIGINT NOT NULL,
    working   BIGINT NOT NULL,
    needs     TEXT NOT NULL,
    questions TEXT NOT NULL
);
CREATE TABLE far_seats (
    id      TEXT PRIMARY KEY,
    hire_id TEXT NOT NULL,
    depth   BIGINT NOT NULL,
    known   TEXT NOT NULL
);

-- A stand-in keeps its name until its end is heard of, and by then another there may have taken it.
ALTER TABLE seats ADD COLUMN peer_id TEXT NOT NULL DEFAULT '';
ALTER TABLE seats ADD COLUMN far_id TEXT NOT NULL DEFAULT '';
DROP INDEX seats_open_name;
CREATE UNIQUE INDEX seats_open_name ON seats (name, workspace, far_id) WHERE ended_at = 0;
CREATE UNIQUE INDEX seats_by_peer ON seats (peer_id, far_id) WHERE peer_id <> '';

ALTER TABLE threads ADD COLUMN peer_id TEXT NOT NULL DEFAULT '';
ALTER TABLE deliveries ADD COLUMN peer_id TEXT NOT NULL DEFAULT '';

-- A mirror of a peer's repository has the project file that is trusted there.
ALTER TABLE projects ADD COLUMN mirrored TEXT NOT NULL DEFAULT '{}';
ALTER TABLE landings ADD COLUMN far TEXT NOT NULL DEFAULT '{}';

-- A seat's move, at its old home.
CREATE TABLE moves (
    id          TEXT PRIMARY KEY,
    seat_id     TEXT NOT NULL,
    by_id       TEXT NOT NULL,
    by_mode     TEXT NOT NULL,
    launch_id   TEXT NOT NULL,
    peer_id     TEXT NOT NULL,
    directory   TEXT NOT NULL,
    state       TEXT NOT NULL,
    refusal     TEXT NOT NULL,
    path        TEXT NOT NULL,
    left_behind TEXT NOT NULL,
    branch      TEXT NOT NULL,
    was_running BOOLEAN NOT NULL,
    stopped_seq BIGINT NOT NULL,
    asked_at    BIGINT NOT NULL,
    stopped_at  BIGINT NOT NULL,
    given_at    BIGINT NOT NULL,
    ended_at    BIGINT NOT NULL
);
CREATE UNIQUE INDEX moves_open ON moves (seat_id) WHERE ended_at = 0;
ALTER TABLE launches ADD COLUMN move_id TEXT NOT NULL DEFAULT '';

-- What a peer has made ready for a seat that may be given to it.
CREATE TABLE arrivals (
    seat_id   TEXT PRIMARY KEY,
    move_id   TEXT NOT NULL,
    placement TEXT NOT NULL
);
