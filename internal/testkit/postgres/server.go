package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

const nobody = 65534 // PostgreSQL and PgBouncer refuse to run as root

// Server is a real PostgreSQL, on a socket of its own.
// It does not sync, so its data outlasts a kill but not a power cut.
type Server struct {
	dir string
	cmd *exec.Cmd
}

// NewServer starts one with no data. It must be closed even if that fails.
func NewServer() (*Server, error) {
	dir, err := os.MkdirTemp("/tmp", "usher-pg-")
	s := &Server{dir: dir}
	if err == nil && os.Getuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	if err != nil {
		return s, err
	}
	initdb := s.command("initdb", "--no-sync", "--auth=trust", "--username=usher", "--encoding=UTF8", "--locale=C")
	if out, err := initdb.CombinedOutput(); err != nil {
		return s, fmt.Errorf("initdb: %w: %s", err, out)
	}
	return s, s.Start()
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	return s.unprivileged(filepath.Join(filepath.Dir(need.Postgres()), name),
		append(args, "-D", filepath.Join(s.dir, "data"))...)
}

func (s *Server) unprivileged(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH")}
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Start starts the server again after Kill, and returns once it answers.
func (s *Server) Start() error {
	s.cmd = s.command("postgres", "-k", s.dir, "-c", "listen_addresses=",
		"-c", "fsync=off", "-c", "max_connections=300")
	if err := s.cmd.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := s.execute("SELECT 1"); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (s *Server) socket() string { return filepath.Join(s.dir, ".s.PGSQL.5432") }

// NewDatabase makes an empty database, and returns its URL.
func (s *Server) NewDatabase() (string, error) { return s.copyOf("template1") }

func (s *Server) copyOf(template string) (string, error) {
	name := ids.New("test")
	return s.address(name), s.execute("CREATE DATABASE " + name + " TEMPLATE " + template)
}

// Signal sends a signal to each of the server's processes, and lists them.
func (s *Server) Signal(signal syscall.Signal) []proc.ID {
	master := proc.Find(s.cmd.Process.Pid)
	master.Signal(syscall.SIGSTOP) // so that it starts no more
	all := proc.Family{Roots: []proc.ID{master}}.Members()
	for _, id := range all {
		id.Signal(signal)
	}
	return all
}

// Kill returns once all of the server is gone, since the next will not start until then.
func (s *Server) Kill() {
	for _, id := range s.Signal(syscall.SIGKILL) {
		for id.Alive() {
			time.Sleep(5 * time.Millisecond)
		}
	}
	_ = s.cmd.Wait()
}

// Close ends the server, and removes its data.
func (s *Server) Close() {
	if s.cmd != nil && s.cmd.Process != nil {
		_ = s.cmd.Process.Signal(syscall.SIGQUIT)
		_ = s.cmd.Wait()
	}
	_ = os.RemoveAll(s.dir)
}

func (s *Server) address(database string) string {
	return "postgres://usher@/" + database + "?host=" + url.QueryEscape(s.dir)
}

func (s *Server) execute(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.address("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
