package ssh

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/text"
)

const (
	// Ready is the line that `usher peer serve` prints before the link's first byte. Whatever comes
	// before it is a login script's.
	Ready = "usher: the link begins\n"
	// readyTimeout allows for the connection, a login script, and the start of the far daemon.
	readyTimeout = 90 * time.Second
	// exitGrace is how long ssh has to end by itself, and say why.
	exitGrace = 500 * time.Millisecond
)

// InLoginShell is a line that runs argv with the variables of the far side's profile, which say where
// its programs and Usher's state are. Any shell can read the line; csh takes no -l with -c.
func InLoginShell(flags string, argv ...string) string {
	return text.ShellWords("sh", "-c", `s=$SHELL; case $s in *csh|"") s=sh;; esac; exec "$s" `+flags+` -c "$0"`,
		"exec "+text.ShellWords(argv...))
}

// Conn is the standard streams of `usher peer serve` on the far side.
type Conn struct {
	io.Reader
	io.Writer
	// end ends ssh, and says why the connection ended.
	end func() *Failure
}

// Dial runs the far side's usher, and returns once that has its daemon on the line.
// An empty program is looked for on its PATH, and in ~/.local/bin.
func (h Host) Dial(ctx context.Context, program string) (*Conn, error) {
	serve := []string{program, "peer", "serve"}
	if program == "" {
		serve = []string{"sh", "-c", "PATH=$PATH:$HOME/.local/bin; exec usher peer serve"}
	}
	running, kill := context.WithCancel(ctx)
	tooSlow := time.AfterFunc(readyTimeout, kill)
	conn, err := h.start(running, kill, InLoginShell("-l", serve...))
	if err != nil {
		kill()
		return nil, err
	}
	output := bufio.NewReader(conn.Reader)
	conn.Reader = output
	err = skipTo(output, Ready)
	switch {
	case !tooSlow.Stop():
		_ = conn.Close()
		return nil, &Failure{Said: "ssh did not get through to Usher in " + text.Duration(readyTimeout)}
	case err != nil:
		return nil, conn.end()
	}
	return conn, nil
}

func (h Host) start(ctx context.Context, kill func(), line string) (*Conn, error) {
	cmd, err := h.Command(ctx, line)
	if err != nil {
		return nil, err
	}
	farIn, toFar, err := os.Pipe()
	fromFar, farOut, secondErr := os.Pipe()
	hangUp := func() { _, _ = toFar.Close(), fromFar.Close() }
	if err := cmp.Or(err, secondErr); err != nil {
		hangUp()
		_, _ = farIn.Close(), farOut.Close()
		return nil, err
	}
	var said complaint
	cmd.Stdin, cmd.Stdout, cmd.Stderr = farIn, farOut, &said
	ended := make(chan error, 1)
	go func() {
		ended <- proc.Run(cmd)
		_, _ = farIn.Close(), farOut.Close()
	}()
	return &Conn{Reader: fromFar, Writer: toFar, end: sync.OnceValue(func() *Failure {
		hangUp()
		defer kill()
		time.AfterFunc(exitGrace, kill)
		err := <-ended
		if ctx.Err() != nil { // It was ended from here.
			err = nil
		}
		return said.failure(err)
	})}, nil
}

// skipTo reads past the first line that is marker.
func skipTo(r *bufio.Reader, marker string) error {
	for {
		line, err := r.ReadSlice('\n')
		if string(line) == marker || err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// Close ends ssh, and waits for that.
func (c *Conn) Close() error {
	_ = c.end() // Complaint says why it ended.
	return nil
}

// Complaint closes the connection, and gives ssh's last words if it failed.
func (c *Conn) Complaint() string {
	if f := c.end(); f.Status != 0 {
		return f.Said
	}
	return ""
}
