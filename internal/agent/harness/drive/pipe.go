package drive

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync"
)

// ErrClosed ends whatever waits on a harness that has gone.
var ErrClosed = errors.New("the harness has exited")

// Pipe carries JSON lines to and from a harness, and pairs calls with their answers.
type Pipe struct {
	stdout io.Reader
	closed chan struct{}

	writing sync.Mutex
	stdin   io.Writer

	mu      sync.Mutex
	calls   int
	awaited map[string]chan reply
}

type reply struct {
	result json.RawMessage
	err    error
}

// NewPipe reads nothing until Listen is called.
func NewPipe(stdin io.Writer, stdout io.Reader) *Pipe {
	return &Pipe{stdin: stdin, stdout: stdout, closed: make(chan struct{}), awaited: map[string]chan reply{}}
}

// Listen hands each line to handle, in order, until the harness's output ends. handle must not block.
func Listen[Line any](p *Pipe, handle func(Line)) {
	go func() {
		defer close(p.closed)
		for lines := bufio.NewReader(p.stdout); ; {
			data, err := lines.ReadBytes('\n')
			if json.Valid(data) { // a wrapper may print words of its own
				handle(Decode[Line](data))
			}
			if err != nil {
				return
			}
		}
	}()
}

// Decode reads what it can. It keeps the other fields when one has an unexpected type, since
// otherwise a request would go unanswered.
func Decode[T any](data json.RawMessage) (v T) {
	_ = json.Unmarshal(data, &v)
	return v
}

// Closed is closed once all of the harness's output has been handled.
func (p *Pipe) Closed() <-chan struct{} { return p.closed }

// Send writes one line.
func (p *Pipe) Send(v any) error {
	if json.NewEncoder(p).Encode(v) != nil {
		return ErrClosed
	}
	return nil
}

// Write is for a library that encodes its own lines.
func (p *Pipe) Write(line []byte) (int, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	return p.stdin.Write(line)
}

// Call sends the line that request makes for a new id, and waits for Answer to be given that id.
func (p *Pipe) Call(ctx context.Context, request func(id string) any, result any) error {
	answered := make(chan reply, 1)
	p.mu.Lock()
	p.calls++
	id := "usher-" + strconv.Itoa(p.calls)
	p.awaited[id] = answered
	p.mu.Unlock()
	defer p.Answer(id, nil, nil)

	if err := p.Send(request(id)); err != nil {
		return err
	}
	r, err := Await(ctx, p, answered)
	if err = errors.Join(err, r.err); err != nil || r.result == nil {
		return err
	}
	return json.Unmarshal(r.result, result)
}

// Answer completes a Call. An id that nothing waits for is ignored.
func (p *Pipe) Answer(id string, result json.RawMessage, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if answered, ok := p.awaited[id]; ok {
		delete(p.awaited, id)
		answered <- reply{result, err}
	}
}

// Await receives from ready, unless ctx ends or the harness goes first.
func Await[T any](ctx context.Context, p *Pipe, ready <-chan T) (v T, err error) {
	select {
	case v = <-ready:
		return v, nil
	case <-ctx.Done():
		return v, ctx.Err()
	case <-p.closed:
	}
	select {
	case v = <-ready: // it came just before the harness exited
		return v, nil
	default:
		return v, ErrClosed
	}
}
