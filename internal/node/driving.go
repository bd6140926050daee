package node

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/drive"
	"github.com/usher-fleet/usher/internal/host/hosts"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// launcherTimeout is above the longest that a launcher takes over an order.
const launcherTimeout = 30 * time.Second

// Interrupt ends a driven worker's turn.
func (n *Node) Interrupt(ctx context.Context, c fleet.Call, req schemas.SeatRef) (schemas.OrderResult, error) {
	return n.order(ctx, c, req.Seat, drive.Order{Verb: drive.Interrupt})
}

// SetMode changes a driven worker's permission mode.
func (n *Node) SetMode(ctx context.Context, c fleet.Call, req schemas.ModeRequest) (schemas.OrderResult, error) {
	mode, err := harness.ParseMode(req.Mode)
	if req.Mode == "" {
		err = schemas.InvalidArgument.Errorf("say which mode").WithHint("Give one such as %s or %s.", harness.Manual, harness.AcceptEdits)
	}
	o := drive.Order{Verb: drive.SetMode, Mode: mode}
	if arrived, _ := n.Fleet.Arrived(ctx, c); err == nil && !arrived && c.Launch.ID != "" {
		o.Widest, err = n.widestIn(ctx, c, req.Seat, mode)
	}
	if err != nil {
		return schemas.OrderResult{}, err
	}
	return n.order(ctx, c, req.Seat, o)
}

// widestIn is what a mode would come to in a worker, with the arguments and directories that it was hired with.
func (n *Node) widestIn(ctx context.Context, c fleet.Call, seat string, mode harness.Mode) (harness.Mode, error) {
	s, err := n.Fleet.Driven(ctx, c.Caller, seat)
	if err != nil {
		return "", err
	}
	run, err := n.launchFor(s, "Its brief is checked already.")
	if err != nil {
		return "", err
	}
	run.PermissionMode = string(mode)
	plan, err := n.plan(s.Launch, run)
	return plan.PermissionMode, err
}

// RunCommand runs one of the commands that a driven worker's harness offers.
func (n *Node) RunCommand(ctx context.Context, c fleet.Call, req schemas.CommandRequest) (res schemas.OrderResult, err error) {
	o := drive.Order{Verb: drive.Run, Command: "/" + strings.TrimPrefix(req.Command, "/"), Text: strings.TrimSpace(req.Arguments)}
	if len(o.Text) > schemas.MaxBodyBytes {
		return res, schemas.TooLarge.Errorf("the arguments are over %s", text.Size(schemas.MaxBodyBytes)).WithHint("Put the long part in a file, and give its path.")
	}
	arrived, err := n.Fleet.Arrived(ctx, c)
	if err == nil && !arrived {
		o.Command, err = n.offeredCommand(ctx, c, req.Seat, o.Command)
	}
	if err != nil {
		return res, err
	}
	return n.order(ctx, c, req.Seat, o)
}

// offeredCommand gives a command's name as its harness spells it. Anything else would reach the model as a prompt.
func (n *Node) offeredCommand(ctx context.Context, c fleet.Call, seat, name string) (string, error) {
	offered, err := n.commands(ctx, c, seat)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(offered, func(command schemas.Command) bool { return strings.EqualFold(command.Name, name) })
	if i < 0 {
		return "", schemas.UnknownCommand.Errorf("the harness of %s offers no command %.60q", seat, name).WithHint("`usher command %s` lists them.", seat)
	}
	return offered[i].Name, nil
}

// ListCommands lists the commands that a driven worker's harness offers.
func (n *Node) ListCommands(ctx context.Context, c fleet.Call, req schemas.ListCommandsRequest) (schemas.Page[schemas.Command], error) {
	offered, err := n.commands(ctx, c, req.Seat)
	if err != nil {
		return schemas.Page[schemas.Command]{}, err
	}
	return n.Fleet.PageOfCommands(ctx, offered, req.Paging)
}

func (n *Node) commands(ctx context.Context, c fleet.Call, seat string) ([]schemas.Command, error) {
	s, err := n.lookAtDriven(ctx, c, seat)
	if err != nil {
		return nil, err
	}
	outcome, err := n.give(ctx, s.Launch, drive.Order{Verb: drive.Commands})
	if err != nil {
		return nil, schemas.HostUnreachable.Errorf("the launcher of %s does not answer: %v", s.Seat.Name, err).WithHint("`usher seats` shows whether it still runs.")
	}
	return outcome.Commands, nil
}

// lookAtDriven finds a driven worker, and brings its state up to date: no hook reports the end of a command or an interruption.
func (n *Node) lookAtDriven(ctx context.Context, c fleet.Call, seat string) (fleet.Seated, error) {
	s, err := n.Fleet.Driven(ctx, c.Caller, seat)
	if err != nil {
		return s, err
	}
	return s, n.check(ctx, s.Launch)
}

// order is carried out once, however often its call arrives: the ledger has it first, and the launcher knows its id.
func (n *Node) order(ctx context.Context, c fleet.Call, seat string, o drive.Order) (schemas.OrderResult, error) {
	l, err := n.Fleet.AcceptOrder(ctx, c, seat, o)
	if err != nil {
		return schemas.OrderResult{}, err
	}
	o.CallID = c.ID
	outcome, err := n.give(ctx, l, o)
	if err != nil {
		outcome.Refusal = schemas.OutcomeUnknown.Errorf("its launcher did not answer: %v", err).WithHint("`usher peek` shows what it did.")
	}
	failpoint.Reach("order-given")
	if err := errors.Join(ctx.Err(), n.Check(ctx, l.ID)); err != nil {
		return schemas.OrderResult{}, err
	}
	return n.Fleet.SettleOrder(ctx, c, o, outcome)
}

func (n *Node) give(ctx context.Context, l ledger.Launch, o drive.Order) (drive.Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, launcherTimeout)
	defer cancel()
	return drive.Give(ctx, n.socket(l), o)
}

// MoveToPane goes on with an idle driven worker's conversation in a pane beside the caller.
func (n *Node) MoveToPane(ctx context.Context, c fleet.Call, req schemas.SeatRef) (schemas.HireResult, error) {
	arrived, err := n.Fleet.Arrived(ctx, c)
	if err == nil && !arrived {
		err = n.acceptMove(ctx, c, req.Seat)
	}
	if err != nil {
		return schemas.HireResult{}, err
	}
	return n.Fleet.AwaitHire(ctx, c)
}

func (n *Node) acceptMove(ctx context.Context, c fleet.Call, seat string) error {
	s, err := n.lookAtDriven(ctx, c, seat)
	if err != nil {
		return err
	}
	if status, _ := drive.Observe(n.Session(s.Launch)); status.State == schemas.SeatIdle && status.Background {
		return schemas.NotIdle.Errorf("%s has a subagent or a command running in the background", s.Seat.Name).
			WithHint("The move would end that. Wait for it, or tell %s to stop it.", s.Seat.Name)
	}
	caller := c.Peer.Environment()
	s.Recipe.Host = cmp.Or(hosts.Detect(caller), hosts.Tmux)
	next, err := n.nextLaunch(ctx, s, caller)
	if err != nil {
		return err
	}
	return n.Fleet.MoveToPane(ctx, c, s.Seat.ID, next)
}
