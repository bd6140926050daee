-- Webhooks that read a hosted service's events, and the message that each is gathering.

-- +goose Up
ALTER TABLE webhooks ADD COLUMN service TEXT NOT NULL DEFAULT '';
ALTER TABLE webhooks ADD COLUMN filters TEXT NOT NULL DEFAULT '{}';
ALTER TABLE webhooks ADD COLUMN burst_millis BIGINT NOT NULL DEFAULT 0;
ALTER TABLE webhooks ADD COLUMN ignored BIGINT NOT NULL DEFAULT 0;

CREATE TABLE bursts (
    id TEXT PRIMARY KEY,
    message_id TEXT NOT NULL,
    call_id TEXT NOT NULL,
    body TEXT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at BIGINT NOT NULL
);
