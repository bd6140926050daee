package work

import (
	"cmp"
	"context"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/plans"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// How much of a large plan is drawn. Its board has all the rest.
const (
	maxGraph = 120
	maxChain = 12
	// maxLinks is for a list of the tasks to approve, or of one task's neighbours.
	maxLinks = 20
)

// planReader describes a plan's tasks. Only those that are running or have failed cost it a query.
type planReader struct {
	reader
	plan  ledger.Plan
	tasks []ledger.Task
	named map[string]ledger.Task
	spent map[string]core.Spent
	// ready is how the tasks stand that wait for no other.
	ready standing
	// fileWaits says what those of them wait for whose files are in use.
	fileWaits map[string]string
}

func (r reader) readPlan(plan ledger.Plan) planReader {
	p := planReader{
		reader: r, plan: plan, tasks: r.tx.Tasks(plan.ID), named: map[string]ledger.Task{},
		spent:     core.AddUp(r.tx, r.tx.SpendingOf(ledger.PerPlan, plan.ID, ledger.PerTask), ledger.PerTask),
		ready:     standing{stage: wire.StageWaiting, reason: "It waits for its turn"},
		fileWaits: plans.FileWaits(r.tx, plan.ID),
	}
	for _, t := range p.tasks {
		p.named[t.Name] = t
	}
	if node := otherNodeOf(r.tx, plan); core.IsSilent(r.tx, node) {
		p.ready = standing{stage: wire.StageStuck, label: "unreachable", forYou: true}
		p.ready.reason = "Its plan is on the node " + node.Name + ", which is silent"
	} else if pause := plans.StandingOf(r.tx, plan).Pause; pause.Reason != "" {
		p.ready.reason = "Its plan is paused " + pause.Describe(r.tx)
	}
	return p
}

// otherNodeOf is zero for a plan that runs here.
func otherNodeOf(tx *core.Tx, p ledger.Plan) ledger.Node {
	if p.Node == tx.NodeID() {
		return ledger.Node{}
	}
	return tx.Node(p.Node)
}

func (p planReader) cardOf(t ledger.Task) (card wire.Card) {
	if t.State == schemas.TaskRunning {
		card = p.card(assignmentOf(p.tx, t.HandoffID))
	} else {
		p.judgeWithoutWorker(t).describe(&card)
		card.EndedAt = t.EndedAt.Time()
	}
	card.ID, card.Name, card.Title, card.Attempts = t.ID, t.Name, t.Title, card.Attempts+t.Attempts
	card.Workspace, card.PlanID, card.Plan, card.Cost = p.plan.Workspace, p.plan.ID, p.plan.Name, p.spent[t.ID].View()
	return card
}

// cardsOf describes the first of some tasks.
func (p planReader) cardsOf(tasks []ledger.Task, limit int) []wire.Card {
	cards := []wire.Card{}
	for _, t := range tasks[:min(len(tasks), limit)] {
		cards = append(cards, p.cardOf(t))
	}
	return cards
}

func (p planReader) withNames(names []string) (tasks []ledger.Task) {
	for _, name := range names {
		tasks = append(tasks, p.named[name])
	}
	return tasks
}

func isDone(t ledger.Task) bool { return t.State == schemas.TaskDone }

func (p planReader) blockersOf(t ledger.Task) []string {
	return slices.DeleteFunc(slices.Clone(t.After.V), func(name string) bool { return isDone(p.named[name]) })
}

// Plan reads a plan's page.
func Plan(ctx context.Context, f *core.Fleet, c core.Call, ref schemas.PlanRef) (wire.PlanDetail, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (detail wire.PlanDetail, _ error) {
		plan, err := plans.Find(tx, c.Caller, ref)
		if err != nil {
			return detail, err
		}
		p := newReader(tx).readPlan(plan)
		chain := p.longestChain()
		detail = wire.PlanDetail{
			Plan: plans.View(tx, plan, c.Seat), Spent: shareSpent(tx, plan), Cancelled: plan.Cancelled,
			Chain: p.cardsOf(chain, maxChain), ChainLength: len(chain), Node: otherNodeOf(tx, plan).Name,
			ToApprove: p.cardsOf(tx.TasksToApprove(plan.ID, maxLinks), maxLinks),
		}
		detail.Graph, detail.Linked = p.graph(chain)
		return detail, nil
	})
}

func shareSpent(tx *core.Tx, p ledger.Plan) float64 {
	switch budget, spent := p.Budget.V, core.SpentBy(tx, ledger.PerPlan, p.ID); {
	case budget.Micros > 0:
		return float64(spent.Micros) / float64(budget.Micros)
	case budget.Tokens > 0:
		return float64(spent.Total()) / float64(budget.Tokens)
	}
	return 0
}

// urgency orders the states of tasks by how much they say of where a plan stands.
var urgency = []schemas.TaskState{
	schemas.TaskFailed, schemas.TaskRunning, schemas.TaskWaiting, schemas.TaskSkipped, schemas.TaskCancelled,
	schemas.TaskDone,
}

func byUrgency(a, b ledger.Task) int {
	return cmp.Or(cmp.Compare(slices.Index(urgency, a.State), slices.Index(urgency, b.State)),
		cmp.Compare(b.Chain, a.Chain), cmp.Compare(a.Number, b.Number))
}

// longestChain is the tasks that are not done and must be done one after another, since the plan can end no sooner.
func (p planReader) longestChain() (chain []ledger.Task) {
	next := p.tasks
	for !p.plan.Cancelled {
		if next = slices.DeleteFunc(slices.Clone(next), isDone); len(next) == 0 {
			break
		}
		t := slices.MinFunc(next, func(a, b ledger.Task) int {
			return cmp.Or(cmp.Compare(b.Chain, a.Chain), byUrgency(a, b))
		})
		chain, next = append(chain, t), p.withNames(t.Dependants.V)
	}
	return chain
}

// graph picks the linked tasks that matter most, beginning with those of a chain, and counts all that are linked.
func (p planReader) graph(chain []ledger.Task) (cards []wire.Card, linked int) {
	alone := func(t ledger.Task) bool { return len(t.After.V)+len(t.Dependants.V) == 0 }
	tasks := slices.DeleteFunc(slices.Clone(p.tasks), alone)
	slices.SortFunc(tasks, byUrgency)
	chosen := map[string]bool{}
	for _, t := range slices.Concat(chain[:min(len(chain), maxChain)], tasks) {
		if len(chosen) < maxGraph && !alone(t) {
			chosen[t.Name] = true
		}
	}
	cards = []wire.Card{}
	for _, t := range tasks {
		if !chosen[t.Name] {
			continue
		}
		card := p.cardOf(t)
		for _, name := range t.After.V {
			if chosen[name] {
				card.After = append(card.After, p.named[name].ID)
			}
		}
		cards = append(cards, card)
	}
	// A task's chain is longer than that of any which comes after it.
	slices.SortFunc(cards, func(a, b wire.Card) int {
		first, second := p.named[a.Name], p.named[b.Name]
		return cmp.Or(cmp.Compare(second.Chain, first.Chain), cmp.Compare(first.Number, second.Number))
	})
	return cards, len(tasks)
}
