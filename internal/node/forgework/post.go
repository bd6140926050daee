package forgework

import (
	"context"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// Post makes a forge's next post, unless the forge has it already.
func (r Runner) Post(ctx context.Context, d forges.Details) (core.Progress, error) {
	var commentID string
	failure := r.writeOnce(ctx, func(ctx context.Context) error {
		client, err := r.Connect(ctx, d.Forge.Repo.V)
		if err == nil {
			commentID, err = findOrPost(ctx, client, d.Post)
		}
		return err
	})
	failpoint.Reach("comment-posted")
	if failure != nil && ctx.Err() != nil {
		return core.Progress{}, ctx.Err()
	}
	progress, err := forges.RecordPost(ctx, r.Fleet, d.Post, commentID, failure)
	if err != nil {
		return progress, err
	}
	return progress, pulls.PromptThoseDue(ctx, r.Fleet, d.Forge.ID)
}

func findOrPost(ctx context.Context, client forge.Forge, post ledger.ForgePost) (commentID string, _ error) {
	there, err := client.Comments(ctx, post.Number)
	if err == nil && post.Thread != "" {
		var inThreads []forge.Comment
		inThreads, err = client.Reviews(ctx, post.Number)
		there = slices.Concat(there, inThreads)
	}
	if err != nil {
		return "", err
	}
	for _, c := range there {
		if forges.IsMadeAs(post, c.ID, c.Body) {
			return c.ID, nil
		}
	}
	// A reply whose thread has been deleted goes to the conversation.
	if !slices.ContainsFunc(there, func(c forge.Comment) bool { return c.Thread == post.Thread }) {
		post.Thread = ""
	}
	return client.Post(ctx, post.Number, post.Thread, post.Body)
}
