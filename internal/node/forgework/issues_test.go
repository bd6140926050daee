package forgework_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/node/forgework"
	"github.com/usher-fleet/usher/internal/node/lander"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

// emptyTracker finds no issue, and gives each list of pull requests the next of some answers.
type emptyTracker struct {
	forge.Forge
	answers []error
}

var errNotFound = &forge.Error{Cause: forge.NotFound, Message: "not found"}

func (*emptyTracker) Issue(context.Context, int) (forge.Issue, error) {
	return forge.Issue{}, errNotFound
}

func (f *emptyTracker) Pulls(context.Context, time.Time) (_ []forge.Pull, err error) {
	err, f.answers = f.answers[0], f.answers[1:]
	return nil, err
}

func TestAnIssueHasGoneOnlyIfItsRepositoryHasNot(t *testing.T) {
	r, d := New(t), Draft(1, "a")
	d.Tasks[0].Issue = &issues.Candidate{Repo: ByPullRequest.Forge, Number: 1}
	r.RunPlan(Owner, d)
	f := Must(core.Read(t.Context(), r.Fleet, func(tx *core.Tx) (ledger.Forge, error) { return tx.Forges()[0], nil }))
	stateAfter := func(answers ...error) schemas.TaskState {
		runner := forgework.Runner{Lander: lander.Lander{Fleet: r.Fleet}}
		require.Error(t, runner.LookAtAll(t.Context(), f, &emptyTracker{answers: answers}))
		r.Drive()
		return r.Plan().Items[0].State
	}
	require.Equal(t, schemas.TaskRunning, stateAfter(errNotFound))
	require.Equal(t, schemas.TaskRunning, stateAfter(nil, errNotFound), "the repository went during the round")
	require.Equal(t, schemas.TaskCancelled, stateAfter(&forge.Error{Cause: forge.Unavailable, Message: "no"}, nil),
		"a failure with pull requests holds up no issue")
}
