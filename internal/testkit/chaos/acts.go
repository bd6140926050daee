package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/chaos/checker"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// The seats of scripts. The lead does nearly every act, and the peer reads and acknowledges.
	lead, peer = "lead", "peer"
	owner      = "owner"
	// silent begins the name of a seat that never reads.
	silent = "silent-"
	// failing begins the name of a worker that fails, and is left as it is.
	failing = "failing-"
	// everyone is the thread of the lead, the peer and the crew.
	everyone = "everyone"
	// effectTimeout is how long an act waits to see its effect. It only paces the round: the checker
	// waits for every effect at the end.
	effectTimeout = 8 * time.Second
)

// act is something that a client does.
type act struct {
	name   string
	weight int
	do     func(*round, context.Context, step)
	// op is a call that it makes one of the clients wait for.
	op string
	// failpoints are named steps of Usher's that it should pass.
	failpoints []string
}

var (
	waking = []string{
		"relaying-wake", "relayed-wake", "deliveries-checking", "wake-up-claimed",
		"wake-up-made", "hook-received", "hook-handled",
	}
	bridging  = []string{"bridge-journalled", "bridge-answered", "bridge-written"}
	launching = []string{
		"hire-received", "hire-checked", "hire-stored", "relaying-hire",
		"relayed-hire", "pane-opening", "pane-opened", "launcher-started",
		"claim-received", "claim-handled", "launcher-claimed", "attend-received",
		"brief-proven", "dismiss-received", "dismiss-handled",
	}
	relaying = []string{
		"hook-received", "hook-handled", "acp-mail-taken", "acp-prompt-recorded", "acp-decided", "acp-turn-ending",
	}
	settingUp = slices.Concat(
		[]string{"worktree-made", "job-launching", "job-launched", "job-launcher-started", "job-claimed"},
		around("claim_job"), []string{"attend_job-received", "job-exited", "job-exit-written"},
		around("job_exited"), aroundStep("finish-setup"),
	)
)

func around(op string) []string { return []string{op + "-received", op + "-handled"} }

// aroundStep is before and after the write of a workflow's step.
func aroundStep(name string) []string { return []string{name + "-begun", name + "-done"} }

var acts = []act{
	{"send a burst", 14, (*round).burst, "send", slices.Concat(around("send"), waking)},
	{"send a large message", 3, (*round).sendLarge, "send", waking},
	{"send to a thread", 3, (*round).broadcast, "send", slices.Concat(around("send"), around("inbox"), waking)},
	{"send through a bridge", 6, (*round).sendByBridge, "inbox", slices.Concat(around("message_seat"), bridging)},
	{
		"have an agent send", 10, (*round).relay, "send",
		slices.Concat(around("message_seat"), bridging, []string{"relaying-seatcall"}),
	},
	{
		"ask an agent for an ACK", 6, (*round).askAgent, "send",
		slices.Concat(waking, aroundStep("remind-seat"), []string{"relaying-receipt", "relayed-receipt"}),
	},
	{
		"ask a script for an ACK", 6, (*round).askPeer, "inbox",
		slices.Concat(around("inbox"), around("confirm_inbox"), around("ack")),
	},
	{
		"ask a silent seat", 8, (*round).askSilent, "inbox",
		slices.Concat(around("inbox"), aroundStep("warn-of-miss"),
			[]string{"relaying-notify", "relayed-receipt", "relayed-invitation"}),
	},
	{
		"set a reminder", 3, (*round).remind, "remind",
		slices.Concat(around("remind"), []string{"relaying-reminder", "relayed-reminder"}),
	},
	{"post to a webhook", 4, (*round).postToWebhook, "add_webhook", posting},
	{
		"leave a run of an earlier epoch", 3, (*round).leaveOldRun, "remind",
		[]string{"old-run-ending", "old-run-ended"},
	},
	{
		"hand off", 8, (*round).handOff, "handoff",
		slices.Concat(around("handoff"), around("message_lead"), []string{"assigning", "assigned"}),
	},
	{
		"have an agent ask", 8, (*round).askPermission, "answer",
		slices.Concat(around("ask"), around("answer"), []string{"relaying-question"},
			pushing, aroundStep("press-button")),
	},
	{"hire a command", 14, (*round).hireCommand, "hire", launching},
	{"hire a command that crashes", 3, (*round).hireCrashingCommand, "hire", aroundStep("report-exit")},
	{"hire a command into a worktree", 6, (*round).hireIntoWorktree, "hire", settingUp},
	{
		"hire a command that fails", 3, (*round).hireFailingCommand, "hire",
		slices.Concat(aroundStep("tell-owner-of-need"), []string{"relaying-need", "relayed-need"}, pushing),
	},
	{
		"hire past the cap", 4, (*round).hirePastTheCap, "hire",
		slices.Concat(aroundStep("park-worker"), aroundStep("resume-parked")),
	},
	{"run heavy commands", 10, (*round).runHeavy, "send", permitting},
	{"take a lease", 3, (*round).takeLease, "take_lease", leasing},
	{"hire an agent", 3, (*round).hireAgent, "hire", launching},
	{"hire an agent that speaks ACP", 3, (*round).hireOverACP, "hire", relaying},
	{"hire two whose changes conflict", 3, (*round).hireInConflict, "hire", comparing},
	{"hire work to land", 10, (*round).hireToLand, "hire", gating},
	{"hire work that is sent back", 4, (*round).hireToSendBack, "hire", sendingBack},
	{"land by hand", 5, (*round).landByHand, "land", landingByHand},
	{"run a plan", 6, (*round).runPlan, "run_plan", slices.Concat(around("run_plan"), planning)},
	{
		"schedule a backlog",
		3,
		(*round).scheduleBacklog,
		"add_schedule",
		append(aroundStep("fire-schedule"), planning...),
	},
}

func (r *round) seatOf(agent int) string { return r.Crew[agent].seat() }

// machineOf is where one of the crew runs.
func (r *round) machineOf(agent int) *machine { return r.machines[(agent+agent/2)%len(r.machines)] }

func (r *round) clientsMachine(s step) *machine {
	if r.Peers {
		return r.machines[0]
	}
	return r.machines[s.machine%len(r.machines)]
}

// lead makes a call for a step. Its id is the step's token, with a suffix.
func (r *round) lead(s step, suffix string) caller {
	return caller{machine: r.clientsMachine(s), as: lead, id: s.token + suffix, reconciles: s.reconciles}
}

// send notes what its caller is told of a message for one seat.
func (r *round) send(ctx context.Context, c caller, to, body string, flags ...string) (schemas.SendResult, bool) {
	res, err := call[schemas.SendResult](ctx, c, "send", append(flags, "--seat", to, "--body", body)...)
	return res, r.told(c, err, res.MessageID, to)
}

// told notes the outcome of a call that sends a message, and reports whether that was accepted.
func (r *round) told(c caller, err error, messageID string, to ...string) bool {
	if code := schemas.CodeOf(err); err != nil {
		refusal := fmt.Sprintf("%s: %s: %v", c.id, code, err)
		if r.log.Print(refusal); !passing(code) && code != schemas.CallSealed {
			r.record.with(func(e *checker.Evidence) { e.Refusals = append(e.Refusals, refusal) })
		}
	}
	for _, seat := range to {
		r.record.sent(checker.Sent{To: bare(seat), Token: c.id, MessageID: messageID, Refused: err != nil})
	}
	return err == nil
}

func (r *round) awaitShown(ctx context.Context, token string) {
	await(ctx, effectTimeout, func() bool {
		return r.record.saw(func(s checker.Showing) bool { return s.Token == token })
	})
}

// burst sends while the agent is idle, while it thinks, and about when its turn ends.
func (r *round) burst(ctx context.Context, s step) {
	var last string
	for i, verb := range []string{think, note, note, note}[s.variant%2 : 2+s.variant%3] {
		c := r.lead(s, fmt.Sprint("-", i))
		if _, ok := r.send(ctx, c, r.seatOf(s.agent), verb+" "+c.id, fmt.Sprint("--occupant=", s.variant%5 == 0)); ok {
			last = c.id
		}
		pause(ctx, time.Duration(s.variant)*8*time.Millisecond)
	}
	r.awaitShown(ctx, last)
}

// sendLarge sends more than a hook of Claude Code's can carry.
func (r *round) sendLarge(ctx context.Context, s step) {
	r.order(ctx, s, note, strings.Repeat("\nand so on", 1000), s.token)
}

// order sends an agent one message, and waits for the one that it leads to.
func (r *round) order(ctx context.Context, s step, verb, argument, effect string) {
	if _, ok := r.send(ctx, r.lead(s, ""), r.seatOf(s.agent), verb+" "+s.token+" "+argument); ok {
		r.awaitShown(ctx, effect)
	}
}

func (r *round) broadcast(ctx context.Context, s step) {
	c := r.lead(s, "")
	res, err := call[schemas.SendResult](ctx, c, "send", everyone, "--body", note+" "+s.token)
	if r.told(c, err, res.MessageID, r.members()...) {
		r.awaitShown(ctx, s.token)
	}
}

func (r *round) members() []string {
	seats := []string{peer}
	for agent := range r.Crew {
		seats = append(seats, r.seatOf(agent))
	}
	return seats
}

// sendByBridge is an MCP client, which starts another bridge if it loses one.
func (r *round) sendByBridge(ctx context.Context, s step) {
	c, to := r.lead(s, ""), r.seatOf(s.agent)
	var res schemas.SendResult
	err := c.retry(ctx, func() error {
		bridge, err := c.Connect(ctx, lead)
		if bridge.Client != nil {
			defer func() { _ = bridge.Close() }() // it may have been killed
		}
		if err != nil {
			return err
		}
		return bridge.Call(ctx, "message_seat", c.id,
			schemas.MessageSeatRequest{Seat: to, Message: note + " " + c.id}, &res)
	})
	if r.told(c, err, res.MessageID, to) {
		r.awaitShown(ctx, s.token)
	}
}

func (r *round) relay(ctx context.Context, s step) {
	to := r.seatOf(s.other)
	if s.other == s.agent {
		to = peer
	}
	r.order(ctx, s, pass, r.nameFor(s.agent, to), s.token+reply)
}

func (r *round) askAgent(ctx context.Context, s step) { r.askForAck(ctx, s, r.seatOf(s.agent)) }

func (r *round) askPeer(ctx context.Context, s step) { r.askForAck(ctx, s, peer) }

// askForAck sets a deadline that is met about as often as it is missed.
func (r *round) askForAck(ctx context.Context, s step, seat string) {
	res, ok := r.send(ctx, r.lead(s, ""), seat, note+" "+s.token, "--require-ack", seat, "--deadline", s.deadline())
	if ok {
		r.record.deadline(checker.Deadline{
			Ref: checker.Ref{Seat: seat, ID: res.MessageID}, Asker: lead, DueAt: res.DueAt,
		})
		r.awaitShown(ctx, s.token)
	}
}

func (s step) deadline() string { return fmt.Sprint(1+s.variant%4, "s") }

// askSilent sets a deadline that must be missed: for an ACK, an invitation or a handoff.
func (r *round) askSilent(ctx context.Context, s step) {
	c, d := r.lead(s, ""), checker.Deadline{Ref: checker.Ref{Seat: silent + s.token}, Asker: lead, Silent: true}
	its, to := c.machine, d.Seat
	if r.onBox(s.agent) {
		its, to = r.machineOf(s.agent), d.Seat+"@"+box
	}
	_, err := persist[schemas.Seat](ctx, caller{machine: its, as: owner, id: s.token + "-seat"}, "seat create", d.Seat)
	if err == nil && its != c.machine && !r.isKnown(ctx, d.Seat) {
		return
	}
	switch {
	case err != nil:
	case s.variant%3 == 0:
		var res schemas.SendResult
		res, err = call[schemas.SendResult](ctx, c, "send", "--seat", to,
			"--body", "Well?", "--require-ack", to, "--deadline", s.deadline())
		d.ID = res.MessageID
	case s.variant%3 == 1:
		var res schemas.InviteResult
		res, err = call[schemas.InviteResult](ctx, c, "invite", everyone, to, "--deadline", s.deadline())
		d.ID = res.InvitationID
	default:
		_, err = call[schemas.Handoff](ctx, c, "handoff", "--seat", to,
			"--brief", "Well?", "--due", "in "+s.deadline(), "--deadline=1h")
		d.ID = c.id
	}
	if r.told(c, err, "") {
		r.record.deadline(d)
		await(ctx, effectTimeout, func() bool {
			return r.record.saw(func(s checker.Showing) bool { return strings.Contains(s.Body, d.ID) })
		})
	}
}

func (r *round) remind(ctx context.Context, s step) {
	c := r.lead(s, "")
	_, err := call[schemas.RemindResult](ctx, c, "remind", "in "+s.deadline(), note+" "+s.token)
	if r.told(c, err, "", lead) {
		r.awaitShown(ctx, s.token)
	}
}

// leaveOldRun sets a reminder whose run is then one that an upgrade would find. It must still be sent, once.
func (r *round) leaveOldRun(ctx context.Context, s step) {
	c := r.lead(s, "")
	set, err := call[schemas.RemindResult](ctx, c, "remind", "in 4s", note+" "+s.token)
	if !r.told(c, err, "", lead) {
		return
	}
	await(ctx, effectTimeout/2, func() bool { return c.plantOldRun(ctx, "reminder-"+set.ReminderID) == nil })
	r.awaitShown(ctx, s.token)
}

func (r *round) handOff(ctx context.Context, s step) {
	c, to := r.lead(s, ""), r.seatOf(s.agent)
	_, err := call[schemas.Handoff](ctx, c, "handoff", "--seat", to, "--brief", finish+" "+s.token)
	if r.told(c, err, "", to) {
		r.awaitShown(ctx, s.token+reply)
	}
}

// askPermission makes an agent ask for permission, twice.
func (r *round) askPermission(ctx context.Context, s step) {
	r.order(ctx, s, run, "", s.token)
	await(ctx, effectTimeout/2, func() (answered bool) {
		r.record.with(func(e *checker.Evidence) {
			answered = slices.ContainsFunc(e.Answers, func(a checker.Answer) bool { return a.Token == s.token })
		})
		return answered
	})
}

func (r *round) hireCommand(ctx context.Context, s step) {
	r.hire(ctx, s, shortJobFlags(s, r.Crew[s.agent].Host)...)
}

func (r *round) hireCrashingCommand(ctx context.Context, s step) {
	r.hire(ctx, s, append(shortJobFlags(s, r.Crew[s.agent].Host), "9")...)
}

// hireFailingCommand leaves a failure that nobody acts on. The checker waits for the owner to be told of it.
func (r *round) hireFailingCommand(ctx context.Context, s step) {
	c := r.lead(s, "")
	_, err := call[schemas.HireResult](ctx, c, "hire", slices.Concat([]string{failing + s.token, "--queue"},
		r.machineOf(s.agent).place(), []string{"--harness=command", "--host=process", "--", "false"})...)
	if r.told(c, err, "") {
		pause(ctx, 3*time.Second)
	}
}

// hirePastTheCap takes the spare room and then one place more. Mail then resumes whoever was parked for that.
func (r *round) hirePastTheCap(ctx context.Context, s step) {
	second := s
	second.token += "-b"
	r.hireThen(ctx, s, func() { r.hireCommand(ctx, second) }, shortJobFlags(s, "process")...)
	s.token += "-all"
	r.broadcast(ctx, s)
}

func shortJobFlags(s step, host string) []string {
	return []string{"--harness=command", "--host=" + host, "--", "short-job", s.token + reply}
}

// hireIntoWorktree has a set-up command run first. That notes its start as a harness does, so the
// checker holds it to the same rule: one start for a hire.
func (r *round) hireIntoWorktree(ctx context.Context, s step) {
	r.record.granted(setupOf + s.token)
	where := []string{"--worktree", "--dir=" + r.machineOf(s.agent).repository()}
	r.hire(ctx, s, append(where, shortJobFlags(s, r.Crew[s.agent].Host)...)...)
}

func (r *round) hireAgent(ctx context.Context, s step) {
	r.script(r.machineOf(s.agent), s.token, s.token)
	r.hire(ctx, s, r.Crew[s.agent].flags()...)
}

// hireOverACP has its agent ask about a command too. A round with a crew of one has no time for that.
func (r *round) hireOverACP(ctx context.Context, s step) {
	if len(r.Crew) == 1 {
		r.hireAgent(ctx, s)
		return
	}
	r.model.Queue(s.token, model.Bash("touch /dev/null"))
	r.script(r.machineOf(s.agent), s.token, s.token)
	r.hire(ctx, s, append(overACP.flags(), "--permission-mode=dontAsk")...)
}

func (a Agent) flags() []string {
	return []string{
		"--harness=" + a.Harness, "--host=" + a.Host, "--permission-mode=manual", "--brief=Do as your mail says.",
	}
}

// hire hires a worker whose seat is named for the step, and dismisses it once it has reported.
func (r *round) hire(ctx context.Context, s step, flags ...string) {
	r.hireThen(ctx, s, func() {}, flags...)
}

// hireThen is hire with something to do before the dismissal.
func (r *round) hireThen(ctx context.Context, s step, then func(), flags ...string) {
	c := r.lead(s, "")
	res, err := call[schemas.HireResult](ctx, c, "hire",
		slices.Concat([]string{s.token, "--queue"}, r.machineOf(s.agent).place(), flags)...)
	if !r.told(c, err, "") {
		return
	}
	if r.record.granted(s.token); res.State != schemas.HireFailed {
		r.awaitShown(ctx, s.token+reply)
		then()
		// The dismissal is refused if the hire has failed since.
		_, _ = persist[schemas.DismissResult](ctx, r.lead(s, "-dismiss"), "dismiss", s.token)
	}
}
