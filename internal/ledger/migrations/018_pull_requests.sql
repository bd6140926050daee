-- Landing through a remote: repositories on forges, pull requests, their feedback, and what Usher posts.

-- +goose Up
ALTER TABLE landings ADD COLUMN via TEXT NOT NULL DEFAULT '';
ALTER TABLE landings ADD COLUMN remote TEXT NOT NULL DEFAULT '';

CREATE TABLE forges (
    id TEXT PRIMARY KEY,
    node TEXT NOT NULL,
    repo TEXT NOT NULL,
    workspace TEXT NOT NULL,
    answered_at BIGINT NOT NULL,
    prompted_at BIGINT NOT NULL,
    latest_change BIGINT NOT NULL,
    failing TEXT NOT NULL
);

CREATE TABLE pulls (
    id TEXT PRIMARY KEY,
    forge_id TEXT NOT NULL,
    branch TEXT NOT NULL,
    number BIGINT NOT NULL,
    url TEXT NOT NULL,
    pushing TEXT NOT NULL,
    pushed TEXT NOT NULL,
    tip TEXT NOT NULL,
    check_id TEXT NOT NULL,
    seen TEXT NOT NULL,
    updates BIGINT NOT NULL,
    merge_asked BOOLEAN NOT NULL,
    failing TEXT NOT NULL
);
CREATE INDEX pulls_by_number ON pulls (forge_id, number);

CREATE TABLE feedback (
    pull_id TEXT NOT NULL,
    source TEXT NOT NULL,
    seq BIGINT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    name TEXT NOT NULL,
    thread TEXT NOT NULL,
    body TEXT NOT NULL,
    number BIGINT NOT NULL,
    attempt BIGINT NOT NULL,
    message_id TEXT NOT NULL,
    PRIMARY KEY (pull_id, source)
);
CREATE INDEX feedback_by_state ON feedback (pull_id, state, seq);

CREATE TABLE forge_posts (
    id TEXT PRIMARY KEY,
    seq BIGINT NOT NULL,
    forge_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    thread TEXT NOT NULL,
    body TEXT NOT NULL,
    ref TEXT NOT NULL,
    seat_id TEXT NOT NULL,
    comment_id TEXT NOT NULL,
    ended_at BIGINT NOT NULL,
    failing TEXT NOT NULL
);
CREATE INDEX forge_posts_by_number ON forge_posts (forge_id, number);
CREATE INDEX forge_posts_unposted ON forge_posts (forge_id, seq) WHERE ended_at = 0;
