package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func (s *studio) prepareProject() error {
	s.Env = s.Env.With("GIT_AUTHOR_NAME", "shop").With("GIT_COMMITTER_NAME", "shop").With("EMAIL", "shop@example.com")
	_, err := s.Run("sh", "-c",
		"git init -q -b main && echo 'retries: 3' > payments.yaml && git add . && git commit -qm Start")
	return errors.Join(err, home.WriteFile(s.Home().Config, []byte(settings)))
}

// working is a turn that says some words, and never ends.
func working(words string) []model.Reply {
	look := model.Bash("git status --short")
	look.Text = words
	return []model.Reply{look, model.Say("").When(make(chan struct{}))}
}

// hireTeam starts a lead and its workers, all Claude Code. One waits for permission, and one is late.
func (s *studio) hireTeam() {
	goOnSaying := func(seat, words string) {
		s.model.Script(seat, func(model.Request) model.Reply { return model.Say(words) })
	}
	goOnSaying("lead", "Three workers are on the release. I will land each branch once it is reviewed.")
	s.do(func() error {
		_, err := s.Tmux("new-session", "-d", "-x", "140", "-y", "40", "-c", s.Work,
			"usher", "claude", "--seat", "lead", "--", "--permission-mode=acceptEdits")
		return err
	})
	s.await("lead", schemas.SeatIdle)
	s.usher("send", "--seat", "lead", "--body", "Get the 2.4 release ready.")

	hire := func(name, role, brief string, replies []model.Reply, flags ...string) {
		s.model.Queue(name, replies...)
		s.usher(append([]string{
			"--as=lead", "hire", name, "--call-id=hire-" + name, "--role", role,
			"--brief", brief, "--worktree", "--permission-mode=manual",
		}, flags...)...)
	}
	done := schemas.MessageLeadRequest{
		Status: schemas.ReportDone, Message: "Search pages by cursor now, and its tests pass.",
	}
	goOnSaying("search", done.Message)
	hire("search", "backend", "Page the search API by cursor",
		[]model.Reply{model.Use("mcp__usher__message_lead", done)})
	hire("payments", "backend", "Retry failed webhooks with back-off", working("The retry loop has no jitter."))
	hire("checkout", "frontend", "Fix the flaky checkout test", append(working("The test races the cart's fetch.")[:1],
		model.Escalate("npm install --save-dev msw && npm test -- checkout")))
	hire("review", "reviewer", "Review the three branches, and list what blocks the release",
		nil, "--after=payments,checkout,search")
	s.await("checkout", schemas.SeatBlocked)

	s.usher("--as=lead", "thread", "create", "release", "--topic=What ships in 2.4")
	for _, seat := range []string{"search", "payments", "checkout"} {
		s.usher("--as="+seat, "join", "release")
	}
	s.usher("--as=search", "send", "release",
		"--body=The search API takes `cursor` now.\n`page` still works, and logs a warning.")
	s.usher("--as=lead", "send", "release", "--body=Rebase on main before you report.",
		"--require-ack=payments", "--deadline=1s")
	s.usher("send", "release", "--body=No schema changes in this release, please.", "--priority=5")
	s.do(func() error { return s.page.Await(`location.hash = "#/fleet"`) })
	s.do(func() error { return s.page.See(".need.missed", "payments") })
}

// addCrowd adds scripts until the fleet has this many seats, and more things that need the owner.
func (s *studio) addCrowd(seats int) {
	s.model.Queue("planner", model.AskUser("Which database should the cache use?", "SQLite", "PostgreSQL"))
	s.model.Queue("config", model.Write(s.Work+"/.mcp.json", `{"mcpServers": {}}`))
	for _, name := range []string{"planner", "config"} {
		s.usher("hire", name, "--brief=Plan the cache.", "--permission-mode=manual")
	}
	// Claude Code does not trust this directory, so the hire is blocked.
	s.usher("hire", "stranger", "--brief=Look around.", "--permission-mode=manual", "--dir", s.Path("home"))
	s.usher("seat", "create", "nightly")
	s.usher("--as=lead", "send", "--seat=nightly", "--body=Skip tonight's build.")
	s.do(func() error {
		reader := &client.Client{Home: s.Home(), Env: s.Env, Origin: wire.Origin{Dir: s.Work, As: "nightly"}}
		// Mail that is taken and never confirmed becomes uncertain.
		_, err := client.Do(context.Background(), reader, schemas.Inbox, "unconfirmed", schemas.InboxRequest{})
		return err
	})
	scripts := []string{
		"exec sleep 3600", "usher report --status done Migrated.; exec sleep 3600",
		"exec sleep 3600", "sleep 5; exit 1", "exec sleep 3600",
	}
	var lead string
	for i := len(get[schemas.Page[schemas.Seat]](s, "seats").Items); i < seats; i++ {
		if lead == "" || i%15 == 0 {
			lead = fmt.Sprint("migration-", i/15)
			s.usher("seat", "create", lead)
			continue
		}
		name := fmt.Sprint("service-", i)
		args := []string{
			"--as", lead, "hire", name, "--harness=command", "--host=process", "--due=2h", "--brief",
			fmt.Sprintf("Move service %d to the new logging library, and keep its dashboards working", i),
		}
		if i%15 == 4 || i%15 == 5 {
			args = append(args, fmt.Sprint("--after=service-", i-i%15+2))
		}
		s.usher(append(args, "--", "sh", "-c", scripts[i%len(scripts)])...)
		s.usher("--as", name, "join", "release")
	}
	s.usher("--as=lead", "send", "release", "--body=The freeze starts tonight.",
		"--require-ack=checkout,payments", "--deadline=1h")
}
