package endpoint

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/webhooks"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

var shop = forge.Repo{Kind: forge.GitHub, URL: "https://forge.test", Owner: "acme", Name: "shop"}

// pretendWork records a pull request of Usher's, and a comment that it is posting there, whose body it
// returns. No workflow is driven, so nothing is asked of the forge.
func (h hook) pretendWork(repo forge.Repo, p ledger.Pull) (comment string) {
	h.update(func(tx *core.Tx) {
		tx.PutForge(ledger.Forge{ID: "forge", Node: tx.NodeID(), Repo: ledger.JSON[forge.Repo]{V: repo}})
		p.ID, p.ForgeID = "landing", "forge"
		tx.PutPull(p)
		forges.Post(tx, ledger.ForgePost{ID: "post", ForgeID: "forge", Number: p.Number, Body: "Mended."})
		comment = tx.ForgePost("post").Body
	})
	return comment
}

func (h hook) update(change func(*core.Tx)) {
	require.NoError(h.T, core.Update(h.T.Context(), h.Fleet, change))
}

func (h hook) ignored() int64 { return Must(webhooks.Find(h.T.Context(), h.Fleet, "hook")).Ignored }

// takePrompt reports whether the forge is to be asked sooner, and forgets it.
func (h hook) takePrompt() (prompted bool) {
	h.update(func(tx *core.Tx) {
		f := tx.Forge("forge")
		prompted, f.PromptedAt = f.PromptedAt != 0, 0
		tx.PutForge(f)
	})
	return prompted
}

func TestUshersOwnWritesAreKnownByIDAndNotByAuthor(t *testing.T) {
	h := newHook(t, "github")
	h.pretendWork(shop, ledger.Pull{Branch: "usher/w", Number: 7, Pushed: "abc", MergeAsked: true})
	h.update(func(tx *core.Tx) {
		for _, id := range []string{"comment-1", "line-2"} {
			tx.PutForgePost(ledger.ForgePost{ID: id, ForgeID: "forge", Number: 7, CommentID: id, EndedAt: tx.Now()})
		}
	})
	const (
		created = `"action": "created", "issue": {"number": 7}, `
		ours    = `"pull_request": {"number": 7, "merged": true, "head": {"ref": "usher/w", "sha": "abc"}}`
		// A fork's branch may have the same name.
		theirs = `"pull_request": {"number": 8, "merged": true, "head": {"ref": "usher/w", "sha": "def"}}`
		bare   = `"action": "submitted", "review": {"state": "commented"}, `
	)
	for _, test := range []struct{ event, own, other string }{
		{"issue_comment", created + `"comment": {"id": 1}`, created + `"comment": {"id": 2}`},
		{"pull_request_review_comment", created + `"comment": {"id": 2}`, created + `"comment": {"id": 1}, "n": 1`},
		{"pull_request_review", bare + ours, bare + theirs},
		{"pull_request_review", bare + ours, `"action": "submitted", "review": {"state": "approved"}, ` + ours},
		{"pull_request", `"action": "opened", ` + ours, `"action": "opened", ` + theirs},
		{"pull_request", `"action": "synchronize", ` + ours, `"action": "synchronize", ` + theirs},
		{"pull_request", `"action": "closed", ` + ours, `"action": "closed", ` + theirs},
		{"push", `"ref": "refs/heads/usher/w", "after": "abc"`, `"ref": "refs/heads/usher/w", "after": "def"`},
		{"create", `"ref_type": "branch", "ref": "usher/w"`, `"ref_type": "branch", "ref": "mine"`},
	} {
		_, reply := h.fromGitHub(test.event, "{"+inShop+byAlice+test.own+"}")
		require.Contains(t, reply.Ignored, "Usher", test.own)
		require.Empty(t, h.read(), test.own)
		require.True(t, h.takePrompt(), test.own)

		h.fromGitHub(test.event, "{"+inShop+byAlice+test.other+"}")
		require.NotEmpty(t, h.read(), test.other)
		require.True(t, h.takePrompt(), test.other)
	}
}

func TestEverySignedEventMakesUsherAskItsForgeSooner(t *testing.T) {
	for why, req := range map[string]schemas.AddWebhookRequest{
		"posts to nobody": {},
		"filter":          {Seat: "lead", Filter: schemas.WebhookFilter{Events: []string{"issues"}}},
	} {
		h := newHook(t, "github")
		h.pretendWork(shop, ledger.Pull{Number: 7})
		Do(h.Rig, Owner, webhooks.Remove, schemas.WebhookRef{Name: "hook"})
		req.Name, req.Service, req.Secret = "hook", "github", sendersSecret
		Do(h.Rig, Owner, webhooks.Add, req)

		h.fromGitHub("status", `{"repository": {"html_url": "https://forge.test/acme/other"}}`)
		require.False(t, h.takePrompt(), "it is another repository's")
		status, reply := h.fromGitHub("status", "{"+inShop+`"state": "failure"}`)
		require.Equal(t, http.StatusOK, status)
		require.Contains(t, reply.Ignored, why)
		require.True(t, h.takePrompt())
		require.EqualValues(t, 2, h.ignored())
	}
}
