package opencode

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/schemas"
)

// machine is a home with OpenCode on its PATH, and a checkout in it that the owner trusts.
type machine struct {
	t      *testing.T
	root   string
	launch harness.Launch
}

func newMachine(t *testing.T) *machine {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	m := &machine{t: t, root: root, launch: harness.Launch{
		Seat: "w", Lead: "lead", Brief: "Go.", Dir: root + "/work",
		Files: root + "/files", Socket: root + "/files/sock",
		Usher: "/bin/usher", OwnRecord: root + "/records/o.jsonl", Env: environ.Env{"HOME=" + root, "PATH=" + root},
	}}
	require.NoError(t, os.Chmod(m.write("opencode", ""), 0o700))
	m.write("work/.git/HEAD", "")
	m.write(".config/opencode/usher-trusted-folders", m.launch.Dir)
	return m
}

func (m *machine) write(name, content string) string {
	path := filepath.Join(m.root, name)
	require.NoError(m.t, home.WriteFile(path, []byte(content)))
	return path
}

func (m *machine) plan() (plan harness.Plan, s pluginSettings) {
	m.t.Helper()
	plan, err := Harness{}.Plan(m.launch)
	require.NoError(m.t, err)
	require.NoError(m.t, json.Unmarshal([]byte(fileOf(plan, m.root+"/files/plugin/settings.json")), &s))
	return plan, s
}

func (m *machine) refused(code schemas.Code) {
	m.t.Helper()
	_, err := Harness{}.Plan(m.launch)
	require.Equal(m.t, code, schemas.CodeOf(err), "%v: %v", m.launch.Args, err)
	require.NotEmpty(m.t, schemas.AsError(err).Hint)
}

func fileOf(plan harness.Plan, path string) string {
	if at := slices.IndexFunc(plan.Files, func(f schemas.PlanFile) bool { return f.Path == path }); at >= 0 {
		return plan.Files[at].Content
	}
	return ""
}

func TestArgumentsCountTowardsTheMode(t *testing.T) {
	m := newMachine(t)
	for _, c := range []struct {
		mode string
		args []string
		want harness.Mode
	}{
		{"", nil, harness.Bypass},
		{"manual", []string{"-m", "p/m", "--log-level", "DEBUG"}, harness.Manual},
		{"auto", nil, harness.AcceptEdits},
		{"manual", []string{"--add-dir=/x"}, harness.Manual},
		{"acceptEdits", []string{"--add-dir", "/x"}, harness.Bypass},
		{"manual", []string{"--auto"}, harness.Bypass},
		{"manual", []string{"--auto", "--permission-mode=manual"}, harness.Bypass},
		{"manual", []string{"--permission-mode", "workspace-write"}, harness.AcceptEdits},
		{"plan", []string{"--new-flag"}, harness.Bypass},
	} {
		m.launch.PermissionMode, m.launch.Args = c.mode, c.args
		plan, _ := m.plan()
		require.Equal(t, c.want, plan.PermissionMode, c)
	}
}

func TestWhatItCannotDoIsRefused(t *testing.T) {
	m := newMachine(t)
	for arg, code := range map[string]schemas.Code{
		"--pure": schemas.HooksDisabled, "--port=1": schemas.Unsupported, "--model": schemas.InvalidArgument,
		"elsewhere": schemas.InvalidArgument, "--continue": schemas.InvalidArgument,
		"--model=bare": schemas.InvalidArgument,
	} {
		m.launch.Args = []string{arg}
		m.refused(code)
	}
	m.launch.Args, m.launch.Sandbox = nil, true
	m.refused(schemas.SandboxUnavailable)
	m.launch.Sandbox = false
	require.NoError(t, os.Symlink("/dev/zero", m.root+"/work/opencode.json"))
	m.refused(schemas.InvalidConfig)
}

func TestEveryWayToNameAPluginIsFoundInAFolderThatIsNotTrusted(t *testing.T) {
	for name, content := range map[string]string{
		".opencode/plugin/a.ts":      "",
		".opencode/plugins/usher.js": loaderSource,
		"opencode.jsonc":             "\ufeff{\"plugin\": [\"./a.js\",], // theirs\r\n}",
		"opencode.json":              `{"plugins": ["./a.js"], "Plugins": []}`,
		".opencode/opencode.json":    `{"__proto__": {"\u0070lugins": ["./a.js"]}}`,
	} {
		m := newMachine(t)
		m.write(".config/opencode/usher-trusted-folders", "")
		m.write("work/"+name, content)
		m.write("work/below/.keep", "")
		m.launch.Dir += "/below"
		plan, _ := m.plan()
		require.Equal(t, []string{"usher", "launch", "trust"}, plan.Argv[:3], name)
		require.Equal(t, m.root+"/work", plan.Argv[4], name)
		m.launch.Driven = true
		m.refused(schemas.TrustRequired)
	}
}

func TestIsolationKeepsTheUsersRulesInOrderAndTheProjectsDenials(t *testing.T) {
	m := newMachine(t)
	m.write(".config/opencode/opencode.jsonc",
		`{"plugin":["x"],"permission":{"z":"allow","a":"deny"},"username":"{file:./name}","mcp":{"mine":{}}}`)
	m.write(".config/opencode/agents/careful.md", "---\npermission:\n  bash: deny\n---\n")
	m.write("work/opencode.json", `{"permission":{"edit":"deny","bash":{"*":"allow","rm *":"deny"}}}`)
	m.launch.Isolated, m.launch.MCPServers = true, []string{}
	m.launch.Env = m.launch.Env.With(contentVariable, `{"plugin":["y"],"model":"p/m"}`)

	plan, s := m.plan()
	copied := plan.Env.Get(xdgConfig) + "/opencode/"
	require.Contains(t, fileOf(plan, copied+"opencode.jsonc"),
		`{"permission":{"z":"allow","a":"deny"},"username":"{file:`+m.root+`/.config/opencode/./name}"`)
	require.Contains(t, fileOf(plan, copied+"agents/careful.md"), "bash: deny")
	require.JSONEq(t, `{"model":"p/m","plugin":["file://`+m.root+`/files/plugin/server.js"]}`,
		plan.Env.Get(contentVariable))
	require.Equal(t, map[string][]string{"edit": {"*"}, "bash": {"rm *"}}, s.Denied)
	require.Equal(t, []string{}, s.Servers)
	require.Equal(t, m.launch.Env.Get(contentVariable), s.Restore[contentVariable])

	m.write(".opencode/plugin/a.js", "")
	m.refused(schemas.Unsupported)
}

func TestNpmIsLeftAloneForThePersonsOwnPlugins(t *testing.T) {
	m := newMachine(t)
	m.write(".config/opencode/"+loaderFile, loaderSource)
	plan, _ := m.plan()
	require.Equal(t, "true", plan.Env.Get("npm_config_offline"))
	m.write("work/.opencode/tools/mine.ts", "")
	plan, _ = m.plan()
	require.Empty(t, plan.Env.Get("npm_config_offline"))
}

func TestAnAccountHoldsTheLoginToo(t *testing.T) {
	m := newMachine(t)
	m.launch.Account = "~/second"
	m.refused(schemas.UnknownDirectory)
	m.write("second/opencode.json", "{}")
	plan, _ := m.plan()
	require.Equal(t, m.root+"/second", plan.ConfigDir)
	require.Equal(t, m.root+"/second", plan.Env.Get(xdgData))

	m.launch.Account = "~/.config/opencode"
	plan, _ = m.plan()
	require.Empty(t, plan.Env.Get(xdgData), "the default account keeps the default login")
}
