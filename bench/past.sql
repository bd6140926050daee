-- Gives a ledger a past, far faster than its daemon could. All of the mail is :seat's, sent and received in turn,
-- and has been delivered. Half is in its channel with the lead, and the rest is spread over its other channels.
BEGIN;
CREATE TEMP TABLE base AS SELECT n, unixepoch() * 1000 - 3600000 AS at, (SELECT id FROM seats WHERE name = :seat) AS me FROM counter;

CREATE TEMP TABLE channels AS
SELECT t.id, t.last_seq, s.id AS peer, s.name = 'lead' AS is_leads, ROW_NUMBER() OVER (ORDER BY s.name = 'lead', t.seq) - 1 AS place
FROM base JOIN members mine ON mine.seat_id = me JOIN threads t ON t.id = mine.thread_id
JOIN members theirs ON theirs.thread_id = t.id AND theirs.seat_id NOT IN (me, 'seat_usher') JOIN seats s ON s.id = theirs.seat_id;
CREATE INDEX temp.channels_by_place ON channels (place);

CREATE TEMP TABLE past AS
WITH RECURSIVE numbers (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM numbers WHERE i + 1 < :messages),
    others (n) AS MATERIALIZED (SELECT COUNT(*) - 1 FROM channels)
SELECT printf('%016d', i) AS id, base.n + 2 * i + 1 AS seq, c.id AS thread_id, base.at,
    c.last_seq + 1 + IIF(is_leads, i / 2, i / 2 / others.n) AS thread_seq,
    IIF(i % 4 < 2, me, peer) AS sender, IIF(i % 4 < 2, peer, me) AS recipient
FROM numbers CROSS JOIN base CROSS JOIN others CROSS JOIN channels c ON c.place = IIF(i % 2, i / 2 % others.n, others.n);

UPDATE deliveries SET state = 'delivered' WHERE state = 'stored';
INSERT INTO messages (id, seq, thread_id, thread_seq, sender_id, call_id, kind, status, ref, priority, relays, worktree, body, at)
SELECT 'msg_' || id, seq, thread_id, thread_seq, sender, 'call_' || id, 'message', '', '', 1, FALSE, 'null', :body, at FROM past;
INSERT INTO deliveries (seq, seat_id, message_id, occupant_id, urgent, state, offer_id, expires_at, settled_at)
SELECT seq, recipient, 'msg_' || id, '', FALSE, 'delivered', 'offer_' || id, 0, at FROM past;
INSERT INTO offers (id, seat_id, launch_id, record, record_offset, in_ring, unanswered, no_ack, state, at)
SELECT 'offer_' || id, recipient, '', '', 0, FALSE, FALSE, FALSE, 'shown', at FROM past;
INSERT INTO calls (id, at, seat_id, op, fingerprint, ref, result, answered)
SELECT 'call_' || id, at, sender, 'send', '', 'msg_' || id, '{}', FALSE FROM past;
INSERT INTO events (seq, at, kind, ref, seat_id, peer_id, detail)
SELECT seq + 1, at, 'stored', 'msg_' || id, recipient, sender, '' FROM past;
UPDATE threads SET last_seq = COALESCE((SELECT MAX(thread_seq) FROM messages WHERE thread_id = threads.id), 0);

-- Each ended seat did one handoff, and was late with it.
CREATE TEMP TABLE gone AS SELECT 'seat_' || id AS seat_id, * FROM past LIMIT :ended;
INSERT INTO seats (id, seq, name, workspace, kind, role, lead_id, occupant_id, launch_id, threshold, created_at, ended_at)
SELECT seat_id, seq, id, '/', 'worker', '', sender, '', '', 0, at, at FROM gone;
INSERT INTO handoffs (id, seq, from_id, seat_id, thread_id, assignment, ack_within, accept_within, state, detail, membership, invitation_id, message_id, result_id, ended_at)
SELECT 'call_' || id, seq, sender, seat_id, '', :body, 0, 0, 'done', '', '', '', '', '', at FROM gone;
INSERT INTO obligations (kind, ref, seat_id, seq, asker_id, thread_id, message_id, state, created_at, due_at, reminded, missed_at, missed_seq, known, settled_at)
SELECT 'handoff', 'call_' || id, seat_id, seq, sender, '', '', 'done', at, at, FALSE, at, seq, '', at FROM gone;

UPDATE counter SET n = n + 2 * :messages;
COMMIT;
