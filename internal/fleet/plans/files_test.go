package plans_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/plans"
	"github.com/usher-fleet/usher/internal/globs"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func declare(d plans.Draft, task int, files ...string) {
	d.Tasks[task].Files.V.Patterns = Must(globs.Parse(files))
}

func TestTasksWhoseFilesMayOverlapTakeTurnsAndTheOthersGoOn(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		d := Draft(8, "api", "wide", "web", "docs", "undeclared", "elsewhere")
		for i, files := range map[int]string{0: "src/api", 1: "src/**", 2: "src/web", 3: "docs", 5: "src/api"} {
			declare(d, i, files)
		}
		d.Tasks[5].Files.V.In = "another repository"
		r.RunPlan(Owner, d)
		require.Equal(t, []string{"api", "docs", "undeclared", "elsewhere"}, tasksIn(r, schemas.TaskRunning))
		p := r.Plan()
		require.Equal(t, schemas.PlanRunning, p.State)
		require.Equal(t, "it waits for api, which may change the same files", p.Items[1].Detail)
		require.Equal(t, "it waits for wide, which may change the same files", p.Items[2].Detail)

		r.Restart()
		finish(r, "api", schemas.ReportFailed)
		require.Equal(t, []string{"web"}, tasksIn(r, schemas.TaskWaiting))
		finish(r, "wide", schemas.ReportDone)
		require.Contains(t, tasksIn(r, schemas.TaskRunning), "web")
	})
}

func TestTheLastOfTheLargestPlanStartsPastAllThatWait(t *testing.T) {
	r, names := New(t), make([]string, schemas.MaxTasks)
	for i := range names {
		names[i] = fmt.Sprint("t", i)
	}
	d := Draft(4, names...)
	for i := range len(names) - 1 {
		declare(d, i, fmt.Sprintf("src/%d/**", i), "go.mod")
	}
	declare(d, len(names)-1, "docs/*.md")
	r.RunPlan(Owner, d)
	require.Equal(t, []string{"t0", names[len(names)-1]}, tasksIn(r, schemas.TaskRunning))
}
