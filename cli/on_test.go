package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func TestOnIsFoundOnlyWhereItIsAFlag(t *testing.T) {
	for line, want := range map[string]string{
		"--on box seats":             "box: seats",
		"plan run a.md --on=box":     "box: plan run a.md",
		"--on box future --thing":    "box: future --thing",
		"send --seat a --body --on":  ": send --seat a --body --on",
		"heavy -- make --on tuesday": ": heavy -- make --on tuesday",
	} {
		peer, rest, _ := cutOn(new(app).root(), strings.Fields(line))
		require.Equal(t, want, peer+": "+strings.Join(rest, " "))
	}
}

func TestOnTakesAlongOnlyTheFilesThatAreRead(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("here", []byte("FILE"), 0o600))
	read := func(line string) (wire.PeerCommand, error) {
		a := &app{stdin: strings.NewReader("INPUT")}
		return a.commandFor(a.root(), "box", strings.Fields(line))
	}
	for line, want := range map[string][]string{
		"hire here --brief-file=here --result-schema here":  {"here here FILE", "here here FILE"},
		"hire here --brief here --dir here -- cat here":     nil,
		"hire w --brief-file - --land=false":                nil,
		"plan run --parallel 2 here":                        {"here here FILE"},
		"plan run -":                                        {"- plan INPUT"},
		"plan run elsewhere":                                nil,
		"plan add here here":                                {"here here FILE"},
		"schedule add here --at every day 9:00 --plan here": {"here here FILE"},
		"backup here":                                       nil,
	} {
		req, err := read(line)
		require.NoError(t, err, line)
		var got []string
		for _, f := range req.Files {
			got = append(got, req.Args[f.Arg]+" "+filepath.Base(f.Path)+" "+string(f.Content))
		}
		require.Equal(t, want, got, line)
	}
	require.NoError(t, os.Truncate("here", wire.MaxTakenBytes+1))
	_, err := read("send --seat a --file here")
	require.Equal(t, schemas.TooLarge, schemas.CodeOf(err))
}

func TestEachFlagForAFileIsTakenAlongOrMeantForThePeer(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if placeholder, _ := pflag.UnquoteUsage(flag); placeholder == "file" {
				require.Contains(t, slices.Concat(takenFlags, []string{"out", "grant"}), flag.Name, cmd.CommandPath())
			}
		})
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(new(app).root())
}
