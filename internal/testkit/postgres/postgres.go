// Package postgres runs one real PostgreSQL server for a test program, on a socket of its own.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

const nobody = 65534 // PostgreSQL refuses to run as root

var (
	dir     string
	server  *exec.Cmd
	started = sync.OnceValue(start)
)

// Database makes an empty database, and returns its URL. The package's TestMain must call Stop.
func Database(t testing.TB) string {
	t.Helper()
	need.Program(t, "PostgreSQL", need.Postgres())
	name := ids.New("test")
	err := started()
	if err == nil {
		err = execute("CREATE DATABASE " + name)
	}
	if err != nil {
		t.Fatal(err)
	}
	return address(name)
}

// Stop ends the server, if one was started.
func Stop() {
	if server != nil && server.Process != nil {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	}
	_ = os.RemoveAll(dir)
}

func start() (err error) {
	if dir, err = os.MkdirTemp("/tmp", "usher-pg-"); err != nil {
		return err
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(need.Postgres()), name), append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		if os.Getuid() == 0 {
			err = os.Chown(dir, nobody, nobody)
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return cmd
	}
	if out, initErr := command("initdb", "--no-sync", "--auth=trust", "--username=usher", "--encoding=UTF8", "--locale=C").CombinedOutput(); initErr != nil {
		return errors.Join(err, fmt.Errorf("initdb: %w: %s", initErr, out))
	}
	server = command("postgres", "-k", dir, "-c", "listen_addresses=", "-c", "fsync=off", "-c", "max_connections=300")
	if err := server.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := execute("SELECT 1"); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func address(database string) string {
	return "postgres://usher@/" + database + "?host=" + url.QueryEscape(dir)
}

func execute(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, address("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
