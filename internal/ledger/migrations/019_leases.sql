-- Leases on a machine's resources, and the waits for them. The table leases is older, and has summaries' claims.

-- +goose Up
CREATE TABLE resource_leases (
    id TEXT PRIMARY KEY,
    seq BIGINT NOT NULL,
    node TEXT NOT NULL,
    resource TEXT NOT NULL,
    workspace TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    goes_first BOOLEAN NOT NULL,
    seat_id TEXT NOT NULL,
    launch_id TEXT NOT NULL,
    subagent TEXT NOT NULL,
    job_id TEXT NOT NULL,
    process TEXT NOT NULL,
    waiter TEXT NOT NULL,
    lineage TEXT NOT NULL,
    command TEXT NOT NULL,
    tool_call TEXT NOT NULL,
    session_id BIGINT NOT NULL,
    question_id TEXT NOT NULL,
    unit TEXT NOT NULL,
    value TEXT NOT NULL,
    term BIGINT NOT NULL,
    asked_at BIGINT NOT NULL,
    granted_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    warned_at BIGINT NOT NULL,
    lead_warned_at BIGINT NOT NULL,
    outcome TEXT NOT NULL,
    detail TEXT NOT NULL,
    ended_at BIGINT NOT NULL
);
CREATE INDEX resource_leases_open ON resource_leases (seq) WHERE ended_at = 0;
