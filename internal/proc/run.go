package proc

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Run is cmd.Run for a program that may leave behind a child which holds its output open. It returns when the program
// ends, with all that the program wrote. WaitDelay cannot promise both: on a busy machine it cuts the output short.
func Run(cmd *exec.Cmd) (err error) {
	cmd.WaitDelay = cmp.Or(cmd.WaitDelay, time.Second) // for input that nothing reads
	combined := cmd.Stdout == cmd.Stderr
	for _, output := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if combined && output == &cmd.Stderr {
			*output = cmd.Stdout
		}
		if _, isFile := (*output).(*os.File); isFile || *output == nil {
			continue
		}
		c, pipeErr := collect(*output)
		if pipeErr != nil {
			return pipeErr
		}
		defer func() { err = cmp.Or(err, c.finish()) }()
		*output = c.in
	}
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// collector copies a pipe to a writer.
type collector struct {
	in, out *os.File
	to      io.Writer
	stopped chan error
}

func collect(to io.Writer) (*collector, error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &collector{in: in, out: out, to: to, stopped: make(chan error, 1)}
	go func() {
		_, err := io.Copy(to, out)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			_ = out.Close() // so that the program does not wait on a full pipe
		}
		c.stopped <- err
	}()
	return c, nil
}

// finish copies what is in the pipe now, and waits for no more.
func (c *collector) finish() error {
	const largestPipe = 1 << 20
	defer c.in.Close()
	defer c.out.Close()
	_ = c.out.SetReadDeadline(time.Now()) // it fails only if the copy has
	if err := <-c.stopped; !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	raw, err := c.out.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) { _, err = io.Copy(c.to, io.LimitReader(readyReader(fd), largestPipe)) })
	return cmp.Or(controlErr, err)
}

// readyReader is a non-blocking descriptor, which ends where it would have to wait.
type readyReader int

func (fd readyReader) Read(p []byte) (int, error) {
	n, err := syscall.Read(int(fd), p)
	if n == 0 || errors.Is(err, syscall.EAGAIN) {
		return 0, io.EOF
	}
	return max(n, 0), err
}
