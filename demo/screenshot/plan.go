package main

import (
	"fmt"

	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/schemas"
)

// settings has a check that never ends for two of the trees, so that a task stays at each stage.
const settings = `
[limits]
workers_per_lead = 64
[prices.scripted]
input = 900
output = 9000
[questions]
allow = ["shell(cp *)", "shell(git *)"]
[worktree]
check = '''
printf 'ok    shop/cart      0.412s\nok    shop/orders    1.073s\n'
if [ -e webhooks.go ] || [ -e metrics.go -a -e orders.sql ]; then exec sleep 3600; fi
'''
`

const releasePlan = `
parallel = 6
budget = "$20"
defaults = {permission_mode = "manual"}
tasks = [
	{name = "orders-table", brief = "Add the orders table", approve = true},
	{name = "metrics", brief = "Count failed payments", reviewer = "owner"},
	{name = "orders-api", brief = "Add the orders endpoint", after = ["orders-table"], reviewer = "owner"},
	{name = "webhooks", brief = "Retry failed webhooks"},
	{name = "cart-search", brief = "Search the cart by name"},
	{name = "images", brief = "Resize product images"},
	{name = "typo", brief = "Mend the receipt's wording"},
	{name = "client", brief = "Call orders from the app", after = ["orders-api"]},
	{name = "emails", brief = "Confirm orders by email", after = ["orders-api", "webhooks"]},
	{name = "guide", brief = "Describe ordering", after = ["client", "emails"]},
]`

const ordersAPI = `package shop

import (
	"encoding/json"
	"net/http"
)

// ShowOrder answers GET /orders/{id}.
func (s *Server) ShowOrder(w http.ResponseWriter, r *http.Request) {
	order, found := s.orders.Find(r.Context(), r.PathValue("id"))
	if !found {
		http.Error(w, "there is no such order", %s)
		return
	}
	json.NewEncoder(w).Encode(order)
}
`

// runPlan brings a plan of Claude Code workers to where it has a task at every stage.
func (s *studio) runPlan() {
	commits := func(seat, file, content, report string) {
		prepared := s.Path("prepared", fmt.Sprint(seat, len(content)), file)
		s.do(func() error { return home.WriteFile(prepared, []byte(content)) })
		done := schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: report}
		s.model.Queue(seat, model.Bash("cp "+prepared+" ."), model.Bash("git add -A"),
			model.Bash("git commit -qm "+seat), model.Use("mcp__usher__message_lead", done), model.Say(report))
	}
	commits("orders-table", "orders.sql", "CREATE TABLE orders (id TEXT PRIMARY KEY);\n", "The table is in.")
	commits("metrics", "metrics.go", "package shop\n", "Failures are counted by reason.")
	commits("webhooks", "webhooks.go", "package shop\n", "Webhooks are retried with jitter.")
	commits("typo", "receipt.txt", "Thank you.\n", "The wording is mended.")
	commits("orders-api", "orders.go", fmt.Sprintf(ordersAPI, "500"), "`GET /orders/{id}` works.")
	commits("orders-api", "orders.go", fmt.Sprintf(ordersAPI, "http.StatusNotFound"), "That is a **404** now.")
	s.model.Queue("cart-search", working("The index needs a prefix match.")...)
	s.model.Queue("images", model.Escalate("npm install sharp"))

	file := s.Path("release-2.4.toml")
	s.do(func() error { return home.WriteFile(file, []byte(releasePlan)) })
	s.usher("plan", "run", file)
	metrics := s.question("metrics")
	s.awaitStage("webhooks", schemas.StageChecking)
	s.usher("plan", "approve", "release-2.4", "orders-table")
	s.usher("answer", s.question("orders-api"), "--deny", "An unknown order is no fault of the server's.")
	s.question("orders-api")
	s.awaitStage("typo", schemas.StageLanded)
	s.usher("answer", metrics, "--allow")
	s.awaitStage("metrics", schemas.StageMerging)
}

// question waits for a seat to have a question, and gives its id.
func (s *studio) question(seat string) (id string) {
	s.do(func() error {
		return sandbox.Await("a question from "+seat, func() bool {
			for _, q := range get[schemas.Page[schemas.Question]](s, "questions").Items {
				if q.Seat == seat {
					id = q.QuestionID
				}
			}
			return id != "" || s.err != nil
		})
	})
	return id
}

func (s *studio) task(name string) (found schemas.Task) {
	for _, t := range get[schemas.Plan](s, "plan", "show").Items {
		if t.Name == name {
			found = t
		}
	}
	return found
}

func (s *studio) awaitStage(name string, stage schemas.LandingStage) {
	s.do(func() error {
		return sandbox.Await(name+" to be "+string(stage), func() bool {
			t := s.task(name)
			return t.Stage == stage || stage == schemas.StageLanded && t.Commit != "" || s.err != nil
		})
	})
}
