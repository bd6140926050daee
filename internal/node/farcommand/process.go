package farcommand

import (
	"cmp"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/usher-fleet/usher/internal/peer/streams"
	"github.com/usher-fleet/usher/internal/system/environ"
)

// process is a command in a session of its own.
type process struct {
	cmd *exec.Cmd
	// terminal, if there is one, is stdin and stdout. If it has standard error too, stderr is nil.
	terminal       *os.File
	stdin          io.WriteCloser
	stdout, stderr io.ReadCloser
}

func startProcess(cmd *exec.Cmd, t *streams.Terminal) (_ *process, err error) {
	p := &process{cmd: cmd}
	if t == nil || !t.HasStderr {
		if p.stderr, err = cmd.StderrPipe(); err != nil {
			return nil, err
		}
	}
	if t != nil {
		cmd.Env = environ.Env(cmd.Env).With("TERM", t.Type)
		p.terminal, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: t.Columns, Rows: t.Rows})
		p.stdin, p.stdout = p.terminal, p.terminal
		return p, err
	}
	var outErr error
	p.stdin, err = cmd.StdinPipe()
	p.stdout, outErr = cmd.StdoutPipe()
	if err := cmp.Or(err, outErr); err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return p, cmd.Start()
}

// serve returns when the command has ended, and calls ended before it says so.
func (p *process) serve(stream net.Conn, ended func()) {
	conn := streams.New(stream)
	exited := make(chan struct{})
	go p.obey(conn, exited)

	var output sync.WaitGroup
	pump := func(from io.Reader, wrap func([]byte) streams.Frame) {
		conn.Pump(from, wrap)
		_, _ = io.Copy(io.Discard, from) // If the link is lost, the command must still be able to end.
	}
	output.Go(func() { pump(p.stdout, func(b []byte) streams.Frame { return streams.Frame{Stdout: b} }) })
	if p.stderr != nil {
		output.Go(func() { pump(p.stderr, func(b []byte) streams.Frame { return streams.Frame{Stderr: b} }) })
	}
	output.Wait()
	_ = p.cmd.Wait() // The status says how it ended.
	close(exited)
	_ = p.stdin.Close()
	ended()

	status := p.cmd.ProcessState.ExitCode()
	if how, _ := p.cmd.ProcessState.Sys().(syscall.WaitStatus); how.Signaled() {
		status = 128 + int(how.Signal()) // as a shell reports it
	}
	_ = conn.Send(streams.Frame{Exit: &status})
}

// obey gives the command what comes for it, and hangs up on it when the stream ends, as sshd would.
func (p *process) obey(conn *streams.Conn, exited <-chan struct{}) {
	signal := func(s syscall.Signal) {
		select {
		case <-exited: // Its process id may be another's by now.
		default:
			_ = syscall.Kill(-p.cmd.Process.Pid, s)
		}
	}
	input := make(chan streams.Frame, streams.Window+1)
	defer close(input)
	go p.feed(conn, input)
	for f := range conn.Frames() {
		switch {
		case f.Signal != "":
			signal(unix.SignalNum(f.Signal))
		case f.Resize != nil && p.terminal != nil:
			_ = pty.Setsize(p.terminal, &pty.Winsize{Cols: f.Resize.Columns, Rows: f.Resize.Rows})
		case f.Stdin != nil, f.EndOfInput:
			input <- f
		}
	}
	// Its input is left open, so that a part of that is never taken for the whole.
	signal(syscall.SIGHUP)
}

func (p *process) feed(conn *streams.Conn, input <-chan streams.Frame) {
	for f := range input {
		if !f.EndOfInput {
			_, _ = p.stdin.Write(f.Stdin) // A command need not read its input.
			_ = conn.Send(streams.Frame{Took: true})
		} else if p.terminal == nil {
			_ = p.stdin.Close()
		}
	}
}
