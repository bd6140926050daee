package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

// withoutUsher takes Usher off the PATH of a login on the box.
func (w *world) withoutUsher() {
	profile := w.Path("home", ".profile")
	w.write(profile, strings.ReplaceAll(w.read(profile), w.Bin+":", ""))
}

func TestAddingAPeerSaysWhatStandsInTheWay(t *testing.T) {
	laptop, box := newWorld(t), newMachine(t)
	laptop.reach(box)
	add := []string{"peer", "add", "box"}
	laptop.program("askpass", "echo >> "+laptop.Path("asked")+"; echo yes")
	laptop.Env = laptop.Env.With("SSH_ASKPASS", laptop.Path("bin", "askpass")).With("SSH_ASKPASS_REQUIRE", "force")

	require.Contains(t, laptop.refused(schemas.Usage, 2, "peer", "add").Hint, "me@box")
	laptop.program("herdr", `[ "$*" = "machine list --json" ] && echo '[
		{"id":"1","label":"Big","target":"me@big","session":"default","enabled":true,"selected":false},
		{"id":"2","label":"Off","target":"me@off","session":"default","enabled":false,"selected":false}]'`)
	require.Equal(t, "Herdr knows Big (`usher peer add me@big`).", laptop.refused(schemas.Usage, 2, "peer", "add").Hint)
	laptop.refused(schemas.InvalidArgument, 1, "peer", "add", "--", "-oProxyCommand=false")

	known := laptop.read(laptop.sshd.KnownHosts)
	laptop.write(laptop.sshd.KnownHosts, "")
	laptop.prepend(laptop.sshd.ClientConfig, "StrictHostKeyChecking accept-new")
	require.Contains(t, laptop.refused(schemas.NodeUnreachable, 3, add...).Hint, "never accepts a host's key")
	require.Empty(t, laptop.read(laptop.sshd.KnownHosts))
	laptop.write(laptop.sshd.KnownHosts, known)

	config := box.read(laptop.sshd.Config)
	box.prepend(laptop.sshd.Config, "PubkeyAuthentication no\nPasswordAuthentication yes")
	require.Contains(t, laptop.refused(schemas.NodeUnreachable, 3, add...).Hint, "ssh-copy-id box")
	require.NoFileExists(t, laptop.Path("asked"))
	box.write(laptop.sshd.Config, config)

	box.withoutUsher()
	require.Contains(t, laptop.refused(schemas.NotFound, 1, add...).Hint, "--copy")
	box.program("usher", "exit 2")
	require.Contains(t, laptop.refused(schemas.NotFound, 1, add...).Message, "too old")
	box.program("uname", `[ "$1" = -s ] && echo Plan9 || echo x86_64`)
	require.Contains(t, laptop.refused(schemas.Unsupported, 4, append(add, "--copy")...).Message, "plan9/amd64")
	require.NoDirExists(t, box.Path("home", ".local"))

	laptop.sshd.Cut()
	require.Contains(t, laptop.refused(schemas.NodeUnreachable, 3, add...).Hint, "`ssh box`")
	require.Zero(t, laptop.peer())
	require.Zero(t, box.daemon())
}

func TestAddingAPeerAtATerminalAsksAboutItsKeyAndCopiesUsherLong(t *testing.T) {
	long(t)
	laptop, box := newWorld(t), newMachine(t)
	if box.exists("/bin/bash") {
		box.Env = box.Env.With("SHELL", "/bin/bash")
	}
	laptop.reach(box)
	laptop.write(laptop.sshd.KnownHosts, "")
	box.withoutUsher()
	box.prepend(box.Path("home", ".profile"), `case $- in *i*) export AT_A_PROMPT=yes; esac`)

	p := laptop.shell()
	defer func() { t.Log(strings.TrimSpace(p.screen())) }()
	p.run("usher peer add box --allow write")
	p.await("continue connecting")
	p.press("yes", "Enter")
	p.await("Copy this one")
	p.press("y", "Enter")
	p.await("Added the peer box. Its link is up.")
	programs, err := os.ReadDir(box.Path("home", ".local", "bin"))
	require.NoError(t, err)
	require.Len(t, programs, 4)
	require.Equal(t, box.Path("home", ".local", "bin", "usherd"), box.Home().LastDaemon().Program)
	require.Equal(t, []schemas.Allowance{schemas.AllowWrite}, laptop.peer().Allowed)
	laptop.script("w", `echo "$AT_A_PROMPT" > seen`, "--node=box")
	require.Equal(t, "yes\n", box.await(box.Path("home", "seen")))

	// A second way to the same machine, here through a jump host, must not take the first's place.
	first := laptop.peer().PeerID
	config := laptop.read(laptop.sshd.ClientConfig)
	laptop.write(laptop.sshd.ClientConfig,
		"Host alias\n  ProxyJump box\n"+strings.Replace(config, "Host box", "Host box alias", 1))
	require.Contains(t, fails[schemas.PeerResult](laptop, 3, "peer", "add", "alias").Trouble, "a peer already")
	laptop.usher("peer", "remove", "alias")
	require.Equal(t, first, laptop.peer().PeerID)
	require.Equal(t, first, box.peer().PeerID)
}
