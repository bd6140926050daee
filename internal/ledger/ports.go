package ledger

// PortBlock is the ports of one checkout. It lasts from the first command that runs there until the checkout goes.
type PortBlock struct {
	// ID is the seat's, for a worktree. For a checkout of Usher's own, it is the name of the folder.
	ID   string `db:"id"`
	Node string `db:"node"`
	// Count is zero where the settings give no ports.
	First int `db:"first_port"`
	Count int `db:"port_count"`
	// Listening has those that a server had open when its node last looked.
	Listening JSON[[]int] `db:"listening"`
	// TeardownID is the latest teardown job since the checkout was last used.
	TeardownID string `db:"teardown_id"`
}

// Last is the block's highest port.
func (b PortBlock) Last() int { return b.First + b.Count - 1 }

var portBlocks = newTable[PortBlock]("port_blocks", 1)

// PortBlock finds a checkout's block.
func (tx *Tx) PortBlock(id string) PortBlock { return portBlocks.byID(tx, id) }

// PutPortBlock stores a block.
func (tx *Tx) PutPortBlock(b PortBlock) { portBlocks.put(tx, b) }

// DeletePortBlock gives a block back.
func (tx *Tx) DeletePortBlock(id string) { tx.exec(`DELETE FROM port_blocks WHERE id = $1`, id) }

// PortBlocks lists a node's blocks, lowest first.
func (tx *Tx) PortBlocks(node string) []PortBlock {
	return portBlocks.all(tx, `node = $1 ORDER BY first_port`, node)
}

// PortBlocksOfOpenSeats lists a node's blocks that have ports, and belong to seats that have not ended.
func (tx *Tx) PortBlocksOfOpenSeats(node string) []PortBlock {
	return portBlocks.all(tx,
		`node = $1 AND port_count > 0 AND (SELECT ended_at FROM seats WHERE seats.id = port_blocks.id) = 0`, node)
}
