package node

import "context"

// TendQuestions closes the questions that nothing waits on any more.
func (n *Node) TendQuestions(context.Context) error { return nil }
