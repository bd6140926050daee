package pulls

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRepliesAreFoundAsModelsWriteThem(t *testing.T) {
	for report, want := range map[string]answers{
		"Fixed.":                              {rest: "Fixed."},
		"Hi.\n[1] One.\n  More.\n\n[2]: Two.": {rest: "Hi.", to: map[int]string{1: "One.\n  More.", 2: "Two."}},
		"- **[1]** One.\r\n* [2] Two.":        {to: map[int]string{1: "One.", 2: "Two."}},
		"[1], [2] Both.":                      {to: map[int]string{1: "Both.", 2: "Both."}},
		"[1]\nOn its own line.":               {to: map[int]string{1: "On its own line."}},
		"[3] None.\n[1](a link)\n- [x] Box":   {rest: "[3] None.\n[1](a link)\n- [x] Box"},
	} {
		if want.to == nil {
			want.to = map[int]string{}
		}
		require.Equal(t, want, readAnswers([]string{report}, []int{1, 2}), report)
	}
}

func TestALaterReportKeepsTheRepliesThatItDoesNotRepeat(t *testing.T) {
	require.Equal(t, answers{rest: "Mended.", to: map[int]string{1: "Kept.", 2: "New."}},
		readAnswers([]string{"", "Mended.\n[1] Kept.\n[2] Old.", "The test too.\n[2] New."}, []int{1, 2}))
}
