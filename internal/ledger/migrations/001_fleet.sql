-- One text serves SQLite and PostgreSQL. Times are Unix milliseconds; '' and 0 stand for none.

-- +goose Up
CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- Every write locks this one row, and takes its numbers from it.
CREATE TABLE counter (n BIGINT NOT NULL);
INSERT INTO counter VALUES (0);

CREATE TABLE events (
    seq     BIGINT PRIMARY KEY,
    at      BIGINT NOT NULL,
    kind    TEXT NOT NULL,
    ref     TEXT NOT NULL,
    seat_id TEXT NOT NULL,
    peer_id TEXT NOT NULL,
    detail  TEXT NOT NULL
);
CREATE INDEX events_by_ref ON events (ref, seq) WHERE ref <> '';
CREATE INDEX events_by_seat ON events (seat_id, seq);
CREATE INDEX events_by_peer ON events (peer_id, seq) WHERE peer_id <> '';

CREATE TABLE calls (
    id          TEXT PRIMARY KEY,
    at          BIGINT NOT NULL,
    seat_id     TEXT NOT NULL,
    op          TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    ref         TEXT NOT NULL,
    result      TEXT NOT NULL,
    answered    BOOLEAN NOT NULL
);

CREATE TABLE seats (
    id          TEXT PRIMARY KEY,
    seq         BIGINT NOT NULL,
    name        TEXT NOT NULL,
    workspace   TEXT NOT NULL,
    kind        TEXT NOT NULL,
    role        TEXT NOT NULL,
    lead_id     TEXT NOT NULL,
    occupant_id TEXT NOT NULL,
    launch_id   TEXT NOT NULL,
    threshold   BIGINT NOT NULL,
    created_at  BIGINT NOT NULL,
    ended_at    BIGINT NOT NULL
);
CREATE UNIQUE INDEX seats_open_name ON seats (name, workspace) WHERE ended_at = 0;
CREATE INDEX seats_by_name ON seats (name, seq);
CREATE INDEX seats_by_seq ON seats (seq);
CREATE INDEX seats_by_lead ON seats (lead_id) WHERE ended_at = 0;
INSERT INTO seats VALUES
    ('seat_owner', 0, 'owner', '', 'owner', '', '', '', '', 0, 0, 0),
    ('seat_usher', 0, 'usher', '', 'usher', '', '', '', '', 0, 0, 0);

CREATE TABLE occupants (
    id              TEXT PRIMARY KEY,
    seat_id         TEXT NOT NULL REFERENCES seats (id),
    session         TEXT NOT NULL,
    permission_mode TEXT NOT NULL,
    last_words      TEXT NOT NULL,
    owes_report     BOOLEAN NOT NULL,
    last_report     TEXT NOT NULL,
    reported_at     BIGINT NOT NULL,
    worked          BOOLEAN NOT NULL,
    notices         BIGINT NOT NULL,
    cut_off         BOOLEAN NOT NULL,
    tokens          BIGINT NOT NULL,
    token_cursor    TEXT NOT NULL,
    active_at       BIGINT NOT NULL,
    wake_debt       BIGINT NOT NULL,
    slowed_at       BIGINT NOT NULL,
    created_at      BIGINT NOT NULL,
    ended_at        BIGINT NOT NULL
);

CREATE TABLE recipes (
    occupant_id TEXT PRIMARY KEY REFERENCES occupants (id),
    recipe      TEXT NOT NULL
);

CREATE TABLE worktrees (
    id           TEXT PRIMARY KEY REFERENCES seats (id),
    tree         TEXT NOT NULL,
    base_seat_id TEXT NOT NULL,
    base_ref     TEXT NOT NULL,
    base_dir     TEXT NOT NULL,
    warning      TEXT NOT NULL,
    made         BOOLEAN NOT NULL,
    detached     BOOLEAN NOT NULL,
    removed_at   BIGINT NOT NULL
);

CREATE TABLE launches (
    id          TEXT PRIMARY KEY,
    seat_id     TEXT NOT NULL REFERENCES seats (id),
    occupant_id TEXT NOT NULL REFERENCES occupants (id),
    hire_id     TEXT NOT NULL,
    node        TEXT NOT NULL,
    harness     TEXT NOT NULL,
    wakeable    BOOLEAN NOT NULL,
    route       TEXT NOT NULL,
    host        TEXT NOT NULL,
    place       TEXT NOT NULL,
    secret      TEXT NOT NULL,
    launcher    TEXT NOT NULL,
    child       TEXT NOT NULL,
    bound       TEXT NOT NULL,
    profile     TEXT NOT NULL,
    record      TEXT NOT NULL,
    address     TEXT NOT NULL,
    state       TEXT NOT NULL,
    detail      TEXT NOT NULL,
    since       BIGINT NOT NULL,
    background  BOOLEAN NOT NULL,
    failure     TEXT NOT NULL,
    mid_turn    BOOLEAN NOT NULL,
    limits      BIGINT NOT NULL,
    limited_to  BIGINT NOT NULL,
    rings       BIGINT NOT NULL,
    rung_at     BIGINT NOT NULL,
    rung_seq    BIGINT NOT NULL,
    exit_status BIGINT NOT NULL,
    last_screen TEXT NOT NULL,
    ended_at    BIGINT NOT NULL
);
CREATE INDEX launches_live ON launches (node) WHERE ended_at = 0;

CREATE TABLE hires (
    id           TEXT PRIMARY KEY,
    seat_id      TEXT NOT NULL REFERENCES seats (id),
    launch_id    TEXT NOT NULL REFERENCES launches (id),
    request      TEXT NOT NULL,
    state        TEXT NOT NULL,
    reason       TEXT NOT NULL,
    detail       TEXT NOT NULL,
    notice_id    TEXT NOT NULL,
    kind         TEXT NOT NULL,
    turn         BIGINT NOT NULL,
    admitted     BOOLEAN NOT NULL,
    started_at   BIGINT NOT NULL,
    tokens_from  BIGINT NOT NULL,
    stopped      BOOLEAN NOT NULL
);
CREATE INDEX hires_unstopped ON hires (seat_id) WHERE NOT stopped;
CREATE INDEX hires_queued ON hires (turn) WHERE state = 'queued';

CREATE TABLE threads (
    id          TEXT PRIMARY KEY,
    seq         BIGINT NOT NULL,
    pair        TEXT NOT NULL,
    workspace   TEXT NOT NULL,
    name        TEXT NOT NULL,
    topic       TEXT NOT NULL,
    goal        TEXT NOT NULL,
    folded_name TEXT NOT NULL,
    folded_text TEXT NOT NULL,
    last_seq    BIGINT NOT NULL,
    active_at   BIGINT NOT NULL,
    archived_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX threads_by_pair ON threads (pair) WHERE pair <> '';
CREATE INDEX threads_by_name ON threads (folded_name) WHERE pair = '';
CREATE INDEX threads_by_seq ON threads (seq);

CREATE TABLE members (
    thread_id TEXT NOT NULL REFERENCES threads (id),
    seat_id   TEXT NOT NULL REFERENCES seats (id),
    seq       BIGINT NOT NULL,
    state     TEXT NOT NULL,
    required  BOOLEAN NOT NULL,
    PRIMARY KEY (thread_id, seat_id)
);
CREATE INDEX members_by_seat ON members (seat_id, state);

CREATE TABLE messages (
    id         TEXT PRIMARY KEY,
    seq        BIGINT NOT NULL,
    thread_id  TEXT NOT NULL REFERENCES threads (id),
    thread_seq BIGINT NOT NULL,
    sender_id  TEXT NOT NULL REFERENCES seats (id),
    call_id    TEXT NOT NULL,
    kind       TEXT NOT NULL,
    status     TEXT NOT NULL,
    ref        TEXT NOT NULL,
    priority   BIGINT NOT NULL,
    relays     BOOLEAN NOT NULL,
    worktree   TEXT NOT NULL,
    body       TEXT NOT NULL,
    at         BIGINT NOT NULL
);
CREATE UNIQUE INDEX messages_by_thread ON messages (thread_id, thread_seq);
CREATE INDEX messages_by_seq ON messages (seq);

CREATE TABLE deliveries (
    seq         BIGINT NOT NULL,
    seat_id     TEXT NOT NULL REFERENCES seats (id),
    message_id  TEXT NOT NULL REFERENCES messages (id),
    occupant_id TEXT NOT NULL,
    urgent      BOOLEAN NOT NULL,
    state       TEXT NOT NULL,
    offer_id    TEXT NOT NULL,
    expires_at  BIGINT NOT NULL,
    settled_at  BIGINT NOT NULL,
    PRIMARY KEY (seq, seat_id)
);
CREATE INDEX deliveries_by_seat ON deliveries (seat_id, state, seq);
CREATE INDEX deliveries_by_offer ON deliveries (offer_id) WHERE offer_id <> '';

CREATE TABLE offers (
    id            TEXT PRIMARY KEY,
    seat_id       TEXT NOT NULL REFERENCES seats (id),
    launch_id     TEXT NOT NULL,
    record        TEXT NOT NULL,
    record_offset BIGINT NOT NULL,
    in_ring       BOOLEAN NOT NULL,
    unanswered    BOOLEAN NOT NULL,
    no_ack        BOOLEAN NOT NULL,
    state         TEXT NOT NULL,
    at            BIGINT NOT NULL
);
CREATE INDEX offers_by_state ON offers (seat_id, state);

-- What a seat owes by a deadline. A row whose missed_at is set is also that miss's one warning.
CREATE TABLE obligations (
    kind       TEXT NOT NULL,
    ref        TEXT NOT NULL,
    seat_id    TEXT NOT NULL REFERENCES seats (id),
    seq        BIGINT NOT NULL,
    asker_id   TEXT NOT NULL REFERENCES seats (id),
    thread_id  TEXT NOT NULL,
    message_id TEXT NOT NULL,
    state      TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    due_at     BIGINT NOT NULL,
    reminded   BOOLEAN NOT NULL,
    missed_at  BIGINT NOT NULL,
    missed_seq BIGINT NOT NULL,
    known      TEXT NOT NULL,
    settled_at BIGINT NOT NULL,
    PRIMARY KEY (kind, ref, seat_id)
);
CREATE INDEX obligations_by_seq ON obligations (seq);
CREATE INDEX obligations_owed ON obligations (seat_id, seq) WHERE state = 'pending';
CREATE INDEX obligations_by_due ON obligations (due_at) WHERE state = 'pending';
CREATE INDEX obligations_missed ON obligations (missed_seq) WHERE missed_seq > 0;

-- The latest notice to a seat on one subject, which later news of the same joins.
CREATE TABLE digests (
    seat_id    TEXT NOT NULL REFERENCES seats (id),
    subject    TEXT NOT NULL,
    message_id TEXT NOT NULL,
    items      BIGINT NOT NULL,
    lines      TEXT NOT NULL,
    written_at BIGINT NOT NULL,
    PRIMARY KEY (seat_id, subject)
);

CREATE TABLE handoffs (
    id              TEXT PRIMARY KEY,
    seq             BIGINT NOT NULL,
    from_id         TEXT NOT NULL REFERENCES seats (id),
    seat_id         TEXT NOT NULL REFERENCES seats (id),
    thread_id       TEXT NOT NULL,
    assignment      TEXT NOT NULL,
    ack_within      BIGINT NOT NULL,
    accept_within   BIGINT NOT NULL,
    state           TEXT NOT NULL,
    detail          TEXT NOT NULL,
    membership      TEXT NOT NULL,
    invitation_id   TEXT NOT NULL,
    message_id      TEXT NOT NULL,
    result_id       TEXT NOT NULL,
    ended_at        BIGINT NOT NULL
);
CREATE INDEX handoffs_by_seq ON handoffs (seq);
CREATE INDEX handoffs_by_seat ON handoffs (seat_id, seq);
CREATE INDEX handoffs_open ON handoffs (from_id) WHERE ended_at = 0;

CREATE TABLE prerequisites (
    handoff_id TEXT NOT NULL REFERENCES handoffs (id),
    after_id   TEXT NOT NULL REFERENCES handoffs (id),
    PRIMARY KEY (handoff_id, after_id)
);
CREATE INDEX prerequisites_by_after ON prerequisites (after_id);

CREATE TABLE reminders (
    id        TEXT PRIMARY KEY,
    seat_id   TEXT NOT NULL REFERENCES seats (id),
    sender_id TEXT NOT NULL REFERENCES seats (id),
    body      TEXT NOT NULL,
    due_at    BIGINT NOT NULL,
    state     TEXT NOT NULL
);
CREATE INDEX reminders_by_due ON reminders (due_at) WHERE state = 'pending';

-- A row stands for as long as its workflow has work. The relay owes a signal while relayed < version.
CREATE TABLE outbox (
    kind    TEXT NOT NULL,
    id      TEXT NOT NULL,
    seat    TEXT NOT NULL,
    node    TEXT NOT NULL,
    event   TEXT NOT NULL,
    urgent  BOOLEAN NOT NULL,
    due_at  BIGINT NOT NULL,
    version BIGINT NOT NULL,
    relayed BIGINT NOT NULL,
    PRIMARY KEY (kind, id)
);
CREATE INDEX outbox_owed ON outbox (urgent, due_at) WHERE relayed < version;
