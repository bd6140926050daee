package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

func TestOnRunsACommandOnAPeerWithItsFilesAndStatus(t *testing.T) {
	laptop, box := newPeerWorlds(t)
	box.usher("seat", "create", "inbox")
	laptop.write("note.txt", "FROM-A-FILE")
	laptop.usher("--on", "box", "send", "--seat=inbox", "--file=note.txt")
	require.Equal(t, "FROM-A-FILE", box.mail(1, "--as=inbox")[0].Body)
	left, _ := os.ReadDir(box.Home().Taken())
	require.Empty(t, left)

	input := strings.Repeat("0123456789abcde\n", 200_000) // It is more than may be on its way at once.
	var stderr strings.Builder
	cmd := laptop.Command("usher", "--on=box", "heavy", "--", "sh", "-c", "cat; pwd >&2; exit 7")
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, _ := cmd.Output()
	require.Equal(t, 7, cmd.ProcessState.ExitCode(), stderr.String())
	require.Len(t, out, len(input))
	require.Equal(t, box.Path("home")+"\n", stderr.String())
	laptop.refused(schemas.UnknownSeat, 1, "--on=box", "peek", "nobody")
	laptop.refused(schemas.UnknownNode, 1, "--on=nowhere", "seats")
	laptop.refused(schemas.Unsupported, 4, "--on=box", "daemon", "stop")

	laptop.write("briefs/near.md", "NEAR")
	laptop.write(laptop.Path("home", "tilde.md"), "TILDE")
	laptop.write("plans/two.toml", "[defaults]\nland = false\nworktree = false\n"+
		"[[tasks]]\nname = 'a'\nbrief_file = '../briefs/{which}.md'\n"+
		"[[tasks]]\nname = 'b'\nafter = ['a']\nbrief_file = '~/tilde.md'\n")
	laptop.usher("--on=box", "plan", "run", "plans/two.toml", "--var", "which=near",
		"--harness=command", "--", "sh", "-c", `cat "$USHER_BRIEF_FILE" >> "$HOME/briefs"`)
	laptop.usher("--on=box", "plan", "wait", "two")
	require.Regexp(t, `(?s)NEAR.*TILDE`, box.read(box.Path("home", "briefs")))

	const waits = `trap 'echo TERM > got; exit 3' TERM; trap 'echo HUP > got; exit' HUP
		echo ready; while :; do sleep 0.1; done`
	cmd = laptop.follow("--on=box", "heavy", "--", "sh", "-c", waits)
	laptop.await("followed")
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(t, cmd.Wait())
	require.Equal(t, 3, cmd.ProcessState.ExitCode())

	cmd = laptop.follow("--on=box", "heavy", "--", "sh", "-c", waits)
	laptop.await("followed")
	laptop.cutLink()
	require.Error(t, cmd.Wait())
	require.Equal(t, 5, cmd.ProcessState.ExitCode())
	box.until("the hang-up", func() bool { return box.read(box.Path("home", "got")) == "HUP\n" })
}

func TestOnIsTheOwnersAloneAndRunsOneWay(t *testing.T) {
	laptop, box := newPeerWorlds(t)
	laptop.usher("seat", "create", "script")
	laptop.refused(schemas.NotAllowed, 1, "--on=box", "--as=script", "seats")
	laptop.script("w", `for c in "--on=box seats" "peer serve" "peer remove box"; do usher $c; done > part 2>&1
		mv part out`)
	require.Equal(t, 3, strings.Count(laptop.await("out"), "does not decide for the owner"), laptop.read("out"))

	back := "--on=" + box.peer().Name
	require.Contains(t, box.refused(schemas.NotAllowed, 1, back, "seats").Hint, "usher peer allow")
	laptop.usher("peer", "allow", "box", "owner")
	box.until("the allowance", func() bool {
		out, _ := box.Run("usher", back, "seats")
		return strings.Contains(out, "script")
	})
	laptop.usher("peer", "allow", "box", "none")
	box.refused(schemas.NotAllowed, 1, back, "seats")
}

func TestAttachAndTopShowAPeersTerminal(t *testing.T) {
	laptop, box := newPeerWorlds(t)
	dir := filepath.Dir(box.write(box.Path("home", "src", "file"), ""))
	laptop.script("port", `pwd; read line; echo "$line" > typed; sleep 600`, "--node=box", "--dir=src")

	p := laptop.shell()
	defer func() { t.Log(strings.TrimSpace(p.screen())) }()
	p.run("usher attach port@box; echo left-$?")
	p.await(dir)
	p.press("hello", "Enter")
	require.Equal(t, "hello\n", box.await(filepath.Join(dir, "typed")))
	p.press("C-b", "d")
	p.await("left-0")

	p.run(`usher --on box heavy -- sh -c 'while :; do stty size; sleep 0.2; done'; echo ended-$?`)
	p.await("50 200")
	p.tmux("resize-window", "-x", "150", "-y", "40")
	p.await("40 150")
	p.press("C-c")
	p.await("ended-130")

	p.run("usher --on box top; echo lost-$?")
	p.await("attach")
	laptop.cutLink()
	p.await("lost-5")
	for _, list := range []string{laptop.usher(), laptop.usher("seats")} {
		require.Regexp(t, `port@box .*unreachable \(\w+ \w+ ago\)`, list)
	}
	require.NotContains(t, laptop.usher("seats"), "box:"+laptop.Work)
	require.Contains(t, laptop.usher("hire", "later", "--node=box", "--harness=command", "--", "true"), "queued")
	require.Contains(t, laptop.usher("send", "--seat=port@box", "x"), "queued")
}
