// Package gitea runs a real Gitea for tests. Those of one test program share it, and each has a repository.
package gitea

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

const (
	nobody   = 65534 // Gitea refuses to run as root
	password = "only-for-tests"
)

// PageSize is the most that the server lists at once. It is small, so that few things make several pages.
const PageSize = 5

// settings keep Gitea off the network, and make it quick. Its rules stay at their defaults.
const settings = `RUN_USER = %[1]s
WORK_PATH = %[2]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[3]d
ROOT_URL = http://127.0.0.1:%[3]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
MAX_IDLE_CONNS = 16
CONN_MAX_LIFETIME = 1h
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[api]
MAX_RESPONSE_ITEMS = %[4]d
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
logger.router.MODE =
`

var (
	shared  server
	started = sync.OnceValue(shared.start)
)

type server struct {
	dir, url string
	cmd      *exec.Cmd
	tokens   map[forgetest.Person]string
}

// Stop ends the shared server, if it was started.
func Stop() {
	if shared.cmd != nil && shared.cmd.Process != nil {
		_, _ = shared.cmd.Process.Kill(), shared.cmd.Wait()
	}
	if shared.dir != "" {
		_ = os.RemoveAll(shared.dir)
	}
}

func (s *server) start() error {
	if err := s.install(); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	s.cmd = s.command("web")
	s.cmd.Stdout, s.cmd.Stderr = log, log
	if err := s.cmd.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, _, err = s.client().ServerVersion(); err == nil {
			return s.addPeople()
		} else if time.Now().After(deadline) {
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("gitea did not start: %w\n%s", err, said)
		}
	}
}

func (s *server) install() (err error) {
	if s.dir, err = os.MkdirTemp("/tmp", "usher-gitea-"); err != nil {
		return err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer free.Close()
	s.url = "http://" + free.Addr().String()
	account, err := user.Current()
	if os.Getuid() == 0 {
		account, err = user.LookupId(fmt.Sprint(nobody))
	}
	if err != nil {
		return err
	}
	ini, program := filepath.Join(s.dir, "app.ini"), filepath.Join(s.dir, "gitea")
	content := fmt.Appendf(nil, settings, account.Username, s.dir, free.Addr().(*net.TCPAddr).Port, PageSize)
	if err := os.WriteFile(ini, content, 0o600); err != nil {
		return err
	}
	if os.Getuid() != 0 {
		return os.Symlink(need.Gitea(), program)
	}
	// Root's tools are in a folder that nobody else may enter.
	return errors.Join(
		copyProgram(need.Gitea(), program),
		os.Chown(s.dir, nobody, nobody),
		os.Chown(ini, nobody, nobody),
	)
}

func copyProgram(from, to string) error {
	// A child that is forked while the copy is open would make it too busy to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(0o755), target.Close())
}

func (s *server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.dir, "gitea"), append(args, "--config", filepath.Join(s.dir, "app.ini"))...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "GITEA_WORK_DIR=" + s.dir}
	cmd.Env = append(cmd.Env, "GOGC=400") // Each push starts it again several times, as a hook.
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// addPeople gives each a token with just the scopes that the docs ask for. None runs the site.
func (s *server) addPeople() error {
	create := s.command("admin", "user", "create", "--admin", "--username", "site", "--password", password,
		"--email", "site@example.com", "--must-change-password=false")
	if out, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("gitea admin: %w: %s", err, out)
	}
	s.tokens = map[forgetest.Person]string{}
	for _, who := range forgetest.People {
		if _, _, err := s.as("site").AdminCreateUser(sdk.CreateUserOption{
			Username: who, Email: who + "@example.com", Password: password, MustChangePassword: new(false),
		}); err != nil {
			return err
		}
		token, _, err := s.as(who).CreateAccessToken(sdk.CreateAccessTokenOption{
			Name: "usher", Scopes: []sdk.AccessTokenScope{"write:repository", "write:issue", "read:organization"},
		})
		if err != nil {
			return err
		}
		s.tokens[who] = token.Token
	}
	return nil
}

func (s *server) client(options ...sdk.ClientOption) *sdk.Client {
	// Only the check of the version can fail, and that is turned off.
	client, _ := sdk.NewClient(s.url, append(options, sdk.SetGiteaVersion(""))...)
	return client
}

func (s *server) as(who forgetest.Person) *sdk.Client {
	return s.client(sdk.SetBasicAuth(who, password))
}
