// Package streams carries a command's standard streams, signals and exit status between the machine where
// it was typed and the peer where it runs. The daemons between them only pass the bytes on.
package streams

import (
	"bufio"
	"encoding/json"
	"io"
	"iter"
	"sync"
)

const (
	// Window is how many frames of input may be on their way. So the far side can always take the next
	// frame, and a signal never waits behind input that nothing reads.
	Window        = 64
	chunkBytes    = 32 << 10
	maxFrameBytes = 4 * chunkBytes
)

// Frame is one line of JSON, with one field set. Versions may differ, so it only gains fields.
type Frame struct {
	// These go to the command. Signal is a name, such as SIGINT.
	Stdin      []byte `json:"stdin,omitempty"`
	EndOfInput bool   `json:"endOfInput,omitempty"`
	Signal     string `json:"signal,omitempty"`
	Resize     *Size  `json:"resize,omitempty"`

	// These come from it. Took makes room for one more frame of input, and Exit is the last of all.
	Stdout []byte `json:"stdout,omitempty"`
	Stderr []byte `json:"stderr,omitempty"`
	Took   bool   `json:"took,omitempty"`
	Exit   *int   `json:"exit,omitempty"`
}

// Size is a terminal's, in cells.
type Size struct {
	Columns uint16 `json:"columns"`
	Rows    uint16 `json:"rows"`
}

// Terminal is the one at which a command was typed.
type Terminal struct {
	Size
	// Type is its TERM, and HasStderr says that standard error goes to it too.
	Type      string `json:"type"`
	HasStderr bool   `json:"hasStderr,omitempty"`
}

// Conn is either end.
type Conn struct {
	stream  io.ReadWriter
	sending sync.Mutex
}

// New speaks frames on a stream.
func New(stream io.ReadWriter) *Conn { return &Conn{stream: stream} }

// Send may be called from several goroutines.
func (c *Conn) Send(f Frame) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return json.NewEncoder(c.stream).Encode(f)
}

// Frames yields what the other end sends, until the stream ends or has something else.
func (c *Conn) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		lines := bufio.NewScanner(c.stream)
		lines.Buffer(nil, maxFrameBytes)
		for lines.Scan() {
			var f Frame
			if json.Unmarshal(lines.Bytes(), &f) != nil || !yield(f) {
				return
			}
		}
		_ = lines.Err() // Each end takes a stream that stops short as a lost link, whatever the cause.
	}
}

// Pump sends all that r gives, each piece in the frame that wrap makes of it.
func (c *Conn) Pump(r io.Reader, wrap func([]byte) Frame) {
	piece := make([]byte, chunkBytes)
	for {
		n, err := r.Read(piece)
		if n > 0 && c.Send(wrap(piece[:n])) != nil || err != nil {
			return
		}
	}
}
