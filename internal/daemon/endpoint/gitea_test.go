package endpoint

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/gitea"
)

func TestMain(m *testing.M) {
	defer gitea.Stop()
	m.Run()
}

func TestARealGiteaDeliversItsEvents(t *testing.T) {
	const owner, writer = forgetest.Owner, forgetest.Writer
	for _, encoding := range []string{"json", "form"} {
		t.Run(encoding, func(t *testing.T) {
			hosted, h := gitea.New(t), newHook(t, "gitea")
			repo, api := hosted.Repo(), hosted.As(owner)
			_, _, err := api.CreateRepoHook(owner, repo.Name, sdk.CreateHookOption{
				Type: sdk.HookTypeGitea, Active: true,
				Config: map[string]string{"url": h.url, "content_type": encoding, "secret": sendersSecret},
				Events: strings.Fields("push issues issue_comment pull_request status"),
			})
			require.NoError(t, err)
			said, names := "", strings.NewReplacer("OWNER", owner, "WRITER", writer,
				"PAGE", regexp.QuoteMeta(fmt.Sprintf("%s/%s/%s", repo.URL, owner, repo.Name)))
			hears := func(pattern string) {
				t.Helper()
				want := regexp.MustCompile(`(?m)^` + owner + "/" + repo.Name + ": " + names.Replace(pattern) + "$")
				for end := time.Now().Add(time.Minute); !want.MatchString(said); time.Sleep(20 * time.Millisecond) {
					require.True(t, time.Now().Before(end), "nothing matches %s in:\n%s", want, said)
					for _, m := range h.Mail("lead") {
						said += m.Body + "\n"
					}
				}
			}

			issue := hosted.OpenIssue(writer, "Crash", "It dies at 100%+.")
			hears(`WRITER opened issue #1 "Crash" PAGE/issues/1\nWRITER wrote: "It dies at 100%\+\."`)
			hosted.Label(owner, issue, "bug")
			hears(`OWNER changed the labels of issue #1 "Crash" \(bug\) PAGE/issues/1`)

			file, _, err := api.CreateFile(owner, repo.Name, "a.go", sdk.CreateFileOptions{
				FileOptions: sdk.FileOptions{Message: "Mend it\n\nAt length.", NewBranchName: "fix"},
				Content:     base64.StdEncoding.EncodeToString([]byte("package a\n")),
			})
			require.NoError(t, err)
			commit := file.Commit.SHA
			hears(`OWNER pushed (\d commits? to )?branch fix, now at ` + commit[:10] +
				` PAGE\S*\nOWNER wrote: "Mend it"`)
			pull := hosted.OpenPull(owner, forge.NewPull{Branch: "fix", Base: "main", Title: "Mend"})
			hears(`OWNER opened pull request #2 "Mend" from fix PAGE/pulls/2`)
			hosted.SetStatus(commit, forge.Check{Name: "ci", State: forge.Failed, URL: "https://ci.test/1"})
			hears(`status "ci" at ` + commit[:10] + `: failure https://ci.test/1`)
			// Usher's comment comes before its id is known, and its reply in a thread has none.
			own := ledger.Pull{Branch: "fix", Number: pull, Pushed: commit}
			hosted.Comment(owner, pull, h.pretendWork(repo, own))
			reply := forgetest.Line{Path: "a.go", Line: 1, Body: "Done."}
			hosted.Review(owner, pull, forgetest.Review{Lines: []forgetest.Line{reply}})
			require.Eventually(t, func() bool { return h.ignored() == 2 }, time.Minute, 20*time.Millisecond)
			hosted.Comment(writer, pull, "Why?")
			hears(`WRITER commented on pull request #2 "Mend" PAGE/pulls/2#issuecomment-\d+\nWRITER wrote: "Why\?"`)
			hosted.Review(writer, pull, forgetest.Review{Verdict: forge.ChangesRequested, Body: "No."})
			hears(`WRITER asked for changes to pull request #2 "Mend" PAGE/pulls/2\nWRITER wrote: "No\."`)
			hosted.Merge(pull, "merge")
			hears(`WRITER merged pull request #2 "Mend" PAGE/pulls/2`)
			require.NotRegexp(t, owner+" (commented|reviewed)", said)
		})
	}
}
