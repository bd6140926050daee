package schemas

import "github.com/usher-fleet/usher/internal/wire/trait"

// Operations on spending.
var (
	ShowCost = Op[CostRequest, CostResult]{Name: "show_cost", Traits: trait.Set{OpenToDashboard: true}}
	// SetBudget gives a worker another budget. Only the owner may.
	SetBudget = Op[SetBudgetRequest, Seat]{Name: "set_budget", Changes: true, Traits: trait.Set{OpenToPeer: true}}
)

// UnknownPrice refuses a budget in dollars for a model that has no price.
const UnknownPrice Code = "unknown_price"

// Cost is what some work has used. Under a subscription, its dollars are an estimate at list price.
type Cost struct {
	Tokens       int64 `json:"tokens" jsonschema:"fresh input and output"`
	CachedTokens int64 `json:"cachedTokens,omitempty" jsonschema:"input that was read from the provider's cache"`
	// USD is nil if some of it has no price. KnownUSD is then the cost of the rest.
	USD      *float64 `json:"usd" jsonschema:"null if a price is unknown"`
	KnownUSD float64  `json:"knownUsd,omitempty" jsonschema:"if a price is unknown, the cost of the rest"`
	Unpriced []string `json:"unpriced,omitempty" jsonschema:"the models whose price is unknown"`
}

// CostRequest asks what has been spent. Only the owner may send it.
type CostRequest struct {
	Since string `json:"since,omitempty" jsonschema:"count whole days, from the one that has this time (default: 7 days)"`
	Plan  string `json:"plan,omitempty" jsonschema:"count all of this plan, and nothing else"`
}

// CostResult adds the same spending up in four ways. Each list but that of days has its 50 costliest rows.
type CostResult struct {
	Total Cost      `json:"total"`
	Days  []CostRow `json:"days"`
	Plans []CostRow `json:"plans"`
	Tasks []CostRow `json:"tasks"`
	Seats []CostRow `json:"seats"`
	// DailyBudget is limits.daily_budget.
	DailyBudget string `json:"dailyBudget,omitempty"`
	Guidance
}

// CostRow is what one day, plan, task or seat has cost.
type CostRow struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty" jsonschema:"of the seat or the plan; for a task, its plan's"`
	Cost
}

// SetBudgetRequest gives a worker another budget.
type SetBudgetRequest struct {
	Seat   string `json:"seat"`
	Budget string `json:"budget" jsonschema:"for all that it has spent and will: $5, or 2M tokens"`
}
