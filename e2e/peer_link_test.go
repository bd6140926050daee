package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/testkit/need"
	"github.com/usher-fleet/usher/internal/testkit/sshd"
	"github.com/usher-fleet/usher/schemas"
)

func TestTwoDaemonsTalkOverSSHAndCatchUpAfterACut(t *testing.T) {
	laptop, box := newPeerWorlds(t)
	require.Equal(t, schemas.PeerUp, box.peer().State)
	box.usher("seat", "create", "inbox")
	laptop.send("inbox@box", "first")
	require.Equal(t, "first", box.mail(1, "--as=inbox")[0].Body)

	laptop.cutLink()
	laptop.send("inbox@box", "second")
	require.Contains(t, laptop.usher("peer", "list"), "1 message")
	laptop.mendLink()
	require.Equal(t, "second", box.mail(1, "--as=inbox")[0].Body)

	laptop.script("far", `echo "$HOME" > "$HOME/ran"`, "--node=box")
	require.Equal(t, box.Path("home")+"\n", box.await(box.Path("home", "ran")))

	laptop.usher("peer", "remove", "box")
	require.Zero(t, laptop.peer())
	require.Zero(t, box.peer(), "the far side settles too")
}

// untilLinked waits for the link to have come up so many times. Unlike `peer list`, it prompts no dial.
func (w *world) untilLinked(times int) {
	w.t.Helper()
	w.until("the link to come up again", func() bool { return len(w.events("box", "link_up")) >= times })
}

// ssh is the daemon's child that carries its link.
func (w *world) ssh() proc.ID {
	w.t.Helper()
	daemon := w.daemon()
	children := proc.Children(daemon)[daemon]
	require.Len(w.t, children, 1)
	return children[0].ID
}

func (w *world) prepend(file, text string) { w.write(file, text+"\n"+w.read(file)) }

func TestTheLinkReturnsByItselfWhateverIsKilledLong(t *testing.T) {
	long(t)
	laptop, box := newPeerWorlds(t)
	box.usher("seat", "create", "inbox")
	for i, kill := range []func(){
		func() { laptop.kill(laptop.ssh()) },
		func() { box.kill(box.daemon()) },
		func() { require.NoError(t, box.PowerCut()) },
		func() {
			ssh := laptop.ssh()
			laptop.kill(laptop.daemon())
			laptop.until("its ssh to end", func() bool { return !ssh.Alive() })
		},
		func() { // Nothing tells either end, as when a network is left.
			resume := laptop.sshd.Stall()
			laptop.untilLink(schemas.PeerDown)
			resume()
		},
	} {
		kill()
		laptop.untilLinked(i + 2)
		laptop.send("inbox@box", fmt.Sprint(i))
		require.Equal(t, fmt.Sprint(i), box.mail(1, "--as=inbox")[0].Body)
	}

	box.usher("daemon", "stop")
	laptop.until("the reason", func() bool { return strings.Contains(laptop.peer().Trouble, "usher daemon stop") })
	require.False(t, box.daemon().Alive(), "a daemon that was stopped on purpose stays so")
	doctor, _ := laptop.Command("usher", "doctor").Output()
	require.Regexp(t, `warning +peer box: its link has been down .*\n +Fix: .usher peer add box`, string(doctor))
	require.Contains(t, laptop.usher("peer", "add", "box"), "box is a peer already. Its link is up.")

	ssh, fired := laptop.ssh(), laptop.arm("peer-told")
	_, _ = laptop.Run("usher", "peer", "remove", "box") // The next daemon may have settled it before this is repeated.
	require.True(t, fired())
	laptop.until("both sides to settle", func() bool {
		saved, _ := filepath.Glob(laptop.Home().Path("peers", "*"))
		return laptop.peer().PeerID+box.peer().PeerID == "" && !ssh.Alive() && len(saved) == 0
	})
}

func TestAWipedOrRestoredPeerRunsNothingTwiceLong(t *testing.T) {
	long(t)
	laptop, box := newPeerWorlds(t)
	backup, ran := box.Path("backup.db"), box.Path("home", "ran")
	box.usher("backup", backup)
	for i, lose := range []func(){
		func() {
			require.NoError(t, os.Remove(box.Path("home", "w0")))
			box.untilState("w0", schemas.SeatOffline) // A restore leaves no process without a seat.
			box.usher("restore", backup)
		},
		func() {
			laptop.cutLink()
			require.NoError(t, box.PowerCut())
			require.NoError(t, os.RemoveAll(box.Home().Dir))
			laptop.sshd.Mend()
		},
	} {
		before, name := laptop.peer().PeerID, fmt.Sprint("w", i)
		laptop.script(name, fmt.Sprintf("touch %s; echo %[1]s >> ran; while [ -e %[1]s ]; do sleep 0.1; done", name),
			"--node=box", "--host=process")
		box.until("it to run", func() bool { return strings.Contains(box.read(ran), name) })
		lose()
		laptop.until("a new link", func() bool {
			p := laptop.peer()
			return p.PeerID != before && p.State == schemas.PeerUp
		})
		require.Contains(t, laptop.usher("inbox"), "The link with box begins afresh")
	}
	laptop.script("last", "echo last >> ran", "--node=box")
	box.until("it to run", func() bool { return strings.Contains(box.read(ran), "last") })
	require.Equal(t, "w0\nw1\nlast\n", box.read(ran))
}

func TestNothingCrossesWhateverSSHsConfigAsks(t *testing.T) {
	laptop, box := newWorld(t), newMachine(t)
	laptop.reach(box)
	key, socket := laptop.Path("home", ".ssh", "box_key"), laptop.Path("run", "agent")
	laptop.Env = laptop.Env.With("SSH_AUTH_SOCK", socket).With("LAPTOP_TOKEN", "SECRET-SENT")
	startAgent := func() (stop func()) {
		agent := laptop.Command(filepath.Join(filepath.Dir(need.SSH()), "ssh-agent"), "-D", "-a", socket)
		require.NoError(t, agent.Start())
		stop = func() { _, _, _ = agent.Process.Kill(), agent.Wait(), os.Remove(socket) }
		t.Cleanup(stop)
		laptop.until("the agent to have the key", func() bool {
			_, err := laptop.Run(filepath.Join(filepath.Dir(need.SSH()), "ssh-add"), key+".moved")
			return err == nil
		})
		return stop
	}
	require.NoError(t, os.Rename(key, key+".moved")) // Only the agent can log in.
	endLogin := startAgent()
	seen, forwarded, localRan := box.Path("home", "seen"), box.Path("run", "forwarded"), laptop.Path("local-ran")
	box.prepend(box.Path("home", ".profile"), "env >> "+seen+"; echo Welcome; printf 'no newline'; echo grumble >&2")
	laptop.prepend(laptop.sshd.ClientConfig, "ForwardAgent yes\nSendEnv *\nSetEnv SET=SECRET-SET\n"+
		"RemoteForward "+forwarded+" "+socket+"\nPermitLocalCommand yes\nLocalCommand : > "+localRan)

	box.prepend(laptop.sshd.Config, "LogLevel DEBUG1")
	plain, err := laptop.Run("ssh", "box", "env")
	require.NoError(t, err)
	logged := box.read(box.Path("sshd", "log"))
	require.Contains(t, logged, "auth-agent-req")
	for _, leak := range []string{"SECRET-SENT", "SECRET-SET", "SSH_AUTH_SOCK=/"} {
		require.Contains(t, plain, leak, "ssh by itself obeys the config")
	}
	require.NoError(t, errors.Join(os.Remove(forwarded), os.Remove(localRan)))

	laptop.prepend(laptop.sshd.ClientConfig, "RequestTTY force\nRemoteCommand exit 1")
	laptop.addPeer(box)
	laptop.script("w", "env >> seen; echo > done", "--node=box")
	box.await(box.Path("home", "done"))
	all := box.read(seen) + laptop.usher("--on=box", "heavy", "--", "env")
	require.Contains(t, all, "SSH_CONNECTION")
	for _, leak := range []string{"SECRET", "SSH_AUTH_SOCK=/", laptop.Root} {
		require.NotContains(t, all, leak)
	}
	require.NoFileExists(t, forwarded)
	require.NotContains(t, box.read(box.Path("sshd", "log"))[len(logged):], "auth-agent-req")
	require.NoFileExists(t, localRan)
	for _, file := range []string{laptop.Home().Ledger(), laptop.Home().Ledger() + "-wal", laptop.Home().Log()} {
		require.NotContains(t, laptop.read(file), "SECRET")
	}

	endLogin()
	laptop.kill(laptop.ssh())
	laptop.until("the login to be refused", func() bool { return strings.Contains(laptop.peer().Trouble, "denied") })
	socket += "2"
	laptop.Env = laptop.Env.With("SSH_AUTH_SOCK", socket)
	startAgent()
	laptop.untilLink(schemas.PeerUp)
}

func TestALinkWorksAcrossASlowAndLossyNetworkLong(t *testing.T) {
	long(t)
	laptop, box := newDistantWorlds(t)
	box.usher("seat", "create", "inbox")
	began := time.Now()
	laptop.usher("--on=box", "seats")
	require.GreaterOrEqual(t, time.Since(began), sshd.Distant.RoundTrip)
	for laptop.sshd.Lost.Load() == 0 {
		body := strings.Repeat("x", 30_000)
		laptop.send("inbox@box", body)
		require.NotEmpty(t, box.mail(1, "--as=inbox")[0].Body)
	}
	laptop.cutLink()
	laptop.mendLink()
}
