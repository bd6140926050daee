package ledger

// Grant lends some of a seat's tools to whoever has a token.
type Grant struct {
	ID     string `db:"id"`
	Seq    int64  `db:"seq"`
	SeatID string `db:"seat_id"`
	// Digest is the token's. The token itself is only in File, and so in no backup.
	Digest    string         `db:"digest"`
	Tools     JSON[[]string] `db:"tools"`
	File      string         `db:"file"`
	ExpiresAt Time           `db:"expires_at"`
	RevokedAt Time           `db:"revoked_at"`
}

var grants = newTable[Grant]("grants", 1)

// Grant finds a grant by its id.
func (tx *Tx) Grant(id string) Grant { return grants.byID(tx, id) }

// GrantWith finds a grant by its token's digest.
func (tx *Tx) GrantWith(digest string) Grant { return grants.one(tx, `digest = $1`, digest) }

// PutGrant stores a grant.
func (tx *Tx) PutGrant(g Grant) { grants.put(tx, g) }

// GrantsInForce lists those that were made after a number, and have not ended.
func (tx *Tx) GrantsInForce(after int64, limit int) []Grant {
	return grants.all(tx, `seq > $1 AND revoked_at = 0 AND expires_at > $2
		AND (SELECT ended_at FROM seats WHERE seats.id = seat_id) = 0 ORDER BY seq LIMIT $3`, after, tx.now, limit)
}
