package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/testkit/chaos/checker"
	"github.com/usher-fleet/usher/schemas"
)

const tendEvery = 400 * time.Millisecond

func (r *round) addMachine(moreSettings string) (*machine, error) {
	m, err := newMachine(r.Bin, r.model.URL(), moreSettings, r.Crew)
	if m != nil {
		r.machines, err = append(r.machines, m), errors.Join(err, r.hosting.clone(m))
	}
	return m, err
}

func (r *round) addMachines(ctx context.Context) error {
	if r.Peers {
		return r.addPeers(ctx)
	}
	if !r.Cluster {
		_, err := r.addMachine(r.phone.TOML())
		return err
	}
	err := r.servers.start()
	for _, name := range []string{"a", "b"} {
		var m *machine
		if err == nil {
			m, err = r.addMachine(r.phone.TOML())
		}
		if err == nil {
			err = m.join(ctx, name, &r.servers)
		}
	}
	return err
}

// setUp makes the machines, the scripts' seats, the crew and their thread.
func (r *round) setUp(ctx context.Context) error {
	if err := r.setUpForge(); err != nil {
		return err
	}
	err := r.addMachines(ctx)
	if err != nil {
		return err
	}
	err = r.trustProjects(ctx)
	m := r.machines[0]
	do := func(m *machine, as, command string, args ...string) {
		if err == nil {
			_, err = call[struct{}](ctx, m.caller(as), command, args...)
		}
	}
	do(m, owner, "seat create", lead)
	do(m, owner, "seat create", peer)
	do(m, lead, "thread create", everyone)
	for i, agent := range r.Crew {
		r.script(r.machineOf(i), agent.seat(), "")
		r.record.granted(agent.seat())
		if r.onBox(i) {
			do(m, lead, "hire", slices.Concat(agent.flags(), r.machineOf(i).place(), []string{agent.seat()})...)
			err = cmp.Or(err, r.joinFromBox(ctx, agent.seat()))
		} else {
			do(r.machineOf(i), lead, "hire", append(agent.flags(), agent.seat())...)
			do(m, agent.seat(), "join", everyone)
		}
	}
	do(m, peer, "join", everyone)
	if r.Peers {
		r.script(m, rover, "")
		r.record.granted(rover)
		do(m, lead, "hire", append(Agent{"claude", "process"}.flags(), rover)...)
	}
	idle := func() bool {
		seats, err := m.seats(ctx)
		return err == nil && !slices.ContainsFunc(seats, func(s schemas.Seat) bool {
			return s.Kind == schemas.SeatWorker && s.State != schemas.SeatIdle
		})
	}
	if err == nil && !await(ctx, healWithin, idle) { // on a slow machine, a hire is answered before it runs
		err = errors.New("the crew did not start")
	}
	return err
}

func (m *machine) caller(as string) caller { return caller{machine: m, as: as, id: ids.New("call")} }

// tend does what people and their scripts would, until ctx ends: it reads mail, answers questions and resumes agents.
func (r *round) tend(ctx context.Context, clients *sync.WaitGroup) {
	chore := func(name string, do func()) {
		if release, ok := r.claim(name); ok {
			clients.Go(func() {
				defer release()
				do()
			})
		}
	}
	for turn := 0; pause(ctx, tendEvery); turn++ {
		if r.Cluster {
			chore("Temporal", r.reviveTemporal)
		}
		m := r.machines[turn%len(r.machines)]
		seats, err := m.seats(ctx)
		if client.IsLost(err) { // after a power cut, no launcher is left to start it
			chore("start "+m.Root, func() { _ = m.caller(owner).run(ctx, &struct{}{}, "daemon", "start") })
		}
		if err != nil {
			continue
		}
		for _, seat := range seats {
			lasts := seat.Name == rover ||
				slices.ContainsFunc(r.Crew, func(a Agent) bool { return a.seat() == seat.Name })
			switch {
			case lasts && seat.State == schemas.SeatOffline && !seat.Parked:
				chore("resume "+seat.Name, func() { r.resume(ctx, seat.Name) })
			case seat.Waiting > 0 && (seat.Name == lead || seat.Name == peer || seat.Name == afar):
				chore("read "+seat.Name, func() { r.read(ctx, m.caller(seat.Name)) })
			}
		}
		if inbox, _ := look(ctx, m, schemas.Inbox, schemas.InboxRequest{Peek: true}); inbox.Waiting > 0 {
			chore("read "+owner, func() { r.read(ctx, m.caller(owner)) })
		}
		landings, _ := m.landings(ctx, false)
		for _, l := range landings {
			chore("mend "+l.Seat, func() { r.mend(ctx, l) })
		}
		if r.Forge {
			chore("retry on the forge", func() { r.retryAsTold(ctx) })
		}
		questions, _ := m.questions(ctx) // a failure is retried at the next turn
		for _, q := range questions {
			chore("answer "+q.QuestionID, func() { r.answer(ctx, q) })
		}
	}
}

func (m *machine) seats(ctx context.Context) ([]schemas.Seat, error) {
	return list(ctx, m, schemas.ListSeats, func(p schemas.Paging) schemas.ListSeatsRequest {
		return schemas.ListSeatsRequest{Paging: p}
	})
}

func (m *machine) questions(ctx context.Context) ([]schemas.Question, error) {
	return list(ctx, m, schemas.ListQuestions, func(p schemas.Paging) schemas.ListQuestionsRequest {
		return schemas.ListQuestionsRequest{Paging: p}
	})
}

// race makes two calls at once, of which Usher must let only one through. In a cluster, each node makes one.
func (r *round) race(do func(m *machine, second bool)) {
	var both sync.WaitGroup
	both.Go(func() { do(r.machines[0], false) })
	both.Go(func() { do(r.machines[len(r.machines)-1], true) })
	both.Wait()
}

func (r *round) resume(ctx context.Context, seat string) {
	r.race(func(m *machine, _ bool) {
		res, err := call[schemas.ResumeResult](ctx, m.caller(owner), "resume", seat)
		r.log.Printf("resume %s: %v %v", seat, res.Summary, err)
		if err == nil && res.Items[0].HireID != "" {
			r.record.granted(seat)
		}
	})
}

// read takes a script's mail. If the command is killed, it is run again under its id, and gives the same page.
func (r *round) read(ctx context.Context, c caller) {
	inbox, err := persist[schemas.InboxResult](ctx, c, "inbox")
	if err != nil {
		return
	}
	for _, m := range inbox.Items {
		r.record.shown(checker.Showing{
			Seat: c.as, MessageID: m.MessageID, Token: checker.Token(m.Body),
			Body: m.Body, Kind: m.Kind, At: time.Now(),
		})
	}
	for _, m := range inbox.Items {
		if m.AckDueAt.IsZero() {
			continue
		}
		if _, err := persist[schemas.AckResult](ctx, c.caller(c.as), "ack", m.MessageID); err == nil {
			ack := checker.Ack{Ref: checker.Ref{Seat: c.as, ID: m.MessageID}, At: time.Now()}
			r.record.with(func(e *checker.Evidence) { e.Acks = append(e.Acks, ack) })
		}
	}
}

// answer sends an allow and a deny at once, of which Usher must accept only one.
func (r *round) answer(ctx context.Context, q schemas.Question) {
	if q.Kind == schemas.PromptDialog {
		r.log.Printf("press Esc for %s: %v", q.Seat, r.escape(ctx, bare(q.Seat)))
		pause(ctx, 2*time.Second) // for its question to close
		return
	}
	onBox := r.onBox(slices.IndexFunc(r.Crew, func(a Agent) bool { return a.seat() == bare(q.Seat) }))
	if isForThePhone(q) && !onBox { // A peer's question is pushed with no buttons.
		r.answerByPhone(ctx, q)
		return
	}
	r.race(func(m *machine, allow bool) {
		decision := "--deny"
		if allow {
			decision = "--allow"
		}
		if _, err := call[schemas.AnswerResult](ctx, m.caller(owner), "answer", q.QuestionID, decision); err == nil {
			r.answered(q, allow)
		}
	})
}

func (r *round) answered(q schemas.Question, allowed bool) {
	token := checker.Token(q.Command[max(strings.Index(q.Command, "echo "), 0):])
	answer := checker.Answer{Question: q.QuestionID, Token: token, Allowed: allowed}
	r.record.with(func(e *checker.Evidence) { e.Answers = append(e.Answers, answer) })
}

// escape presses Esc in a seat's pane, as a person would when a killed hook has left a dialog up.
func (r *round) escape(ctx context.Context, seat string) error {
	agent := slices.IndexFunc(r.Crew, func(a Agent) bool { return a.seat() == seat })
	if agent < 0 || r.Crew[agent].Host != "tmux" { // to attach would move it into a pane, which is a launch
		return errors.New("it has no pane")
	}
	m := r.machineOf(agent)
	var attach struct{ Argv []string }
	if err := m.caller(owner).run(ctx, &attach, "attach", seat); err != nil {
		return fmt.Errorf("find its pane: %w", err)
	}
	_, err := m.Run("tmux", "-S", attach.Argv[2], "send-keys", "-t", attach.Argv[len(attach.Argv)-1], "Escape")
	return err
}
