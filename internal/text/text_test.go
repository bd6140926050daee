package text

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestDecode(t *testing.T) {
	for _, saved := range []string{
		"é\nb", "é\rb", "\ufeffé\r\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b", "\xe9\x00\n\x00b\x00", "\x00\xe9\x00\n\x00b",
	} {
		got, err := Decode([]byte(saved))
		require.NoError(t, err, "%q", saved)
		require.Equal(t, "é\nb", got, "%q", saved)
	}
	for _, binary := range []string{"caf\xe9", "\xff\xfea", "some text and one \x00", "\x00\x00\x00\x00"} {
		_, err := Decode([]byte(binary))
		require.Error(t, err, "%q", binary)
	}
}

func TestDurations(t *testing.T) {
	for input, want := range map[string]string{"90": "1m30s", "90s": "1m30s", "1H30M": "1h30m", "7d": "7d", "1d12h": "1d12h", "1500ms": "2s"} {
		d, err := ParseDuration(input)
		require.NoError(t, err)
		require.Equal(t, want, Duration(d))
	}
	for _, input := range []string{"", "0", "-5s", "1d-1h", "soon", "99999d", "1e9", "4000000000"} {
		_, err := ParseDuration(input)
		require.Error(t, err, input)
	}
	require.Equal(t, "0s", Duration(-time.Hour))
}

func TestShellWordsAreReadBackUnchanged(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", "$(touch oops)", "*", "a\nb", "~"}
	out, err := exec.Command("/bin/sh", "-c", `printf '%s|' `+ShellWords(words...)).Output()
	require.NoError(t, err)
	require.Equal(t, strings.Join(words, "|")+"|", string(out))
}

func FuzzOtherPeoplesText(f *testing.F) {
	for _, seed := range []string{"\x1b]0;title\a", "a\rb", "\u009b31m", "\u202eevil", "one\n--- forged\u2028two", "\xff", "\x7f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		drives := func(r rune) bool {
			return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u202e' || r == '\u2028'
		}
		require.False(t, strings.ContainsFunc(Inert(s), drives))
		for line := range strings.Lines(Quote(s)) {
			require.True(t, strings.HasPrefix(line, "> "))
		}
		if !utf8.ValidString(s) {
			return
		}
		require.True(t, utf8.ValidString(Head(s, len(s)/2)+Tail(s, len(s)/2)))
		encoded, _ := json.Marshal(s)
		var back string
		require.NoError(t, json.Unmarshal([]byte(InertJSON(string(encoded))), &back))
		require.Equal(t, s, back)
		require.False(t, strings.ContainsFunc(InertJSON(string(encoded)), drives))
	})
}
