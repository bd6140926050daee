package host

import (
	"context"
	"sync"
)

var turns sync.Map // of socket to chan struct{}

// TakeTurn waits until nothing else in this process is opening a pane here. No host can find-or-make a tab in
// one step, so launches that name the same new one would each make it.
func (p Place) TakeTurn(ctx context.Context) (done func(), err error) {
	stored, _ := turns.LoadOrStore(p.Socket, make(chan struct{}, 1))
	turn := stored.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
