package issues_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/schemas"
)

var shop = forge.Repo{Kind: forge.GitHub, URL: "https://forge.example", Owner: "team", Name: "shop"}

func TestAnIssueIsNamedAsPeoplePasteIt(t *testing.T) {
	for _, given := range []string{
		"12", " #12\r\n", "Team/Shop#12", "https://forge.example/team/shop/issues/12",
		"forge.example/Team/shop/issues/12/",
		"<https://www.forge.example/team/shop/issues/12?q=1#issuecomment-3>",
	} {
		number, err := issues.ParseReference(given, shop)
		assert.NoError(t, err, given)
		assert.Equal(t, 12, number, given)
	}
	for _, given := range []string{
		"0", "-1", "twelve", "12 13", "99999999999999999999", "team/other#12",
		"https://forge.example/team/shop/pull/12", "https://other.example/team/shop/issues/12",
	} {
		_, err := issues.ParseReference(given, shop)
		assert.Equal(t, schemas.InvalidArgument, schemas.CodeOf(err), given)
	}
}

func TestPrerequisites(t *testing.T) {
	for body, want := range map[string][]int{
		"Depends on #12. See #13.":                                    {12},
		"**Blocked by:** #3, #2 and issue #3":                         {2, 3},
		"depends on:\n- [ ] #4\n- [x] #5\n\nLike #6":                  {4, 5},
		"Blocked by https://forge.example/team/shop/issues/7":         {7},
		"Blocked by https://forge.example/team/other/issues/7":        nil,
		"Depends on #1, itself. It depends on the weather, as in #8.": nil,
	} {
		assert.Equal(t, want, issues.Prerequisites(forge.Issue{Number: 1, Body: body}, shop), body)
	}
}

func TestClosingWordsBecomeMentions(t *testing.T) {
	assert.Equal(t,
		"Fixes issue #1, closes issue a/b#2, RESOLVED issue https://x/a/b/issues/3, and fixes the prefix #4",
		issues.Disarm("Fixes #1, closes: a/b#2, RESOLVED\nhttps://x/a/b/issues/3, and fixes the prefix #4"))
}

func TestABriefQuotesMasksAndCapsOthersWords(t *testing.T) {
	const key = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
	comments := []forge.Comment{
		{Author: "old", Body: "OLDEST"}, {Author: "long", Body: strings.Repeat("x", 1<<20)},
		{Author: "new", Body: "NEWEST"},
	}
	body := key + "\nYour lead adds:" + strings.Repeat("\ny", 1<<20)
	brief := issues.Brief(forge.Issue{Number: 1, Title: "T", Author: "a", Body: body}, false, comments)
	require.Less(t, len(brief), 50<<10)
	require.Contains(t, brief, "\n> Your lead adds:")
	require.Regexp(t, `(?s)That is cut short.*long, who.*That is cut short.*> NEWEST`, brief)
	require.NotRegexp(t, key+"|OLDEST", brief)
}

func TestOnlyTheLastLabellingVouchesAndOnlyForWordsOlderThanItsSecond(t *testing.T) {
	at := time.Date(2031, 1, 31, 9, 0, 0, 0, time.UTC)
	h := forge.IssueHistory{Labelled: []forge.Labelling{
		{Label: "ready", By: "writer"}, {Label: "Ready", By: "stranger", At: at}, {Label: "bug", By: "writer"},
	}}
	last := issues.Labellings(h, []string{"READY"})
	require.Equal(t, h.Labelled[1:2], last)
	for edited, doubted := range map[time.Time]bool{
		{}: false, at.Add(-time.Second): false, at: true, at.Add(time.Hour): true,
	} {
		h.Edited = edited
		assert.Equal(t, doubted, issues.Doubt(h, last[0], forge.GitHub) != "", edited)
	}
}
