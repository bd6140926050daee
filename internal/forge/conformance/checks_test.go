package conformance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	. "github.com/usher-fleet/usher/internal/testkit/forgetest"
)

func TestChecksAreTheLatestOfEachStatus(t *testing.T) {
	onEach(t, func(w world) {
		ctx, commit := w.Context(), must(w.usher.BranchHead(w.Context(), "main"))(w)
		require.Empty(w, must(w.usher.Checks(ctx, commit))(w))

		elsewhere := NewProxy(w, w.host)
		wanted := []forge.Check{
			{Name: "ci/build", State: forge.Passed},
			{Name: "ci/test", State: forge.Failed, Summary: "2 failed", URL: elsewhere.Repo().URL + "/api/log"},
		}
		w.host.SetStatus(commit, forge.Check{Name: "ci/build", State: forge.Failed})
		w.host.SetStatus(commit, forge.Check{Name: "ci/test", State: forge.Pending})
		for i := range w.pageSize() {
			wanted = append(wanted, forge.Check{Name: fmt.Sprintf("shard %03d", i), State: forge.Pending})
		}
		for _, check := range wanted {
			w.host.SetStatus(commit, check)
		}
		checks := must(w.usher.Checks(ctx, commit))(w)
		require.Equal(w, wanted, checks)
		require.Empty(w, must(w.usher.Log(ctx, checks[1]))(w))
		require.Empty(w, elsewhere.Requests())
	})
}
