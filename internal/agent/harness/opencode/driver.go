package opencode

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/drive"
	"github.com/usher-fleet/usher/internal/agent/harness/ownrecord"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/schemas"
)

// driverPlan is the content of drive.PlanFile.
type driverPlan struct {
	Socket string `json:"socket"`
}

// driver passes orders on to the plugin. It writes nothing to OpenCode's input, which would be a prompt.
type driver struct {
	driverPlan
	// key comes on OpenCode's output, which only the launcher reads.
	key string
}

// printed is a line that the plugin prints: one for the log, or how its start went.
type printed struct {
	ownrecord.Line
	Key   string `json:"key"`
	Fatal string `json:"fatal"`
}

// Drive implements drive.Starter.
func (Harness) Drive(ctx context.Context, p drive.Params) (drive.Driver, error) {
	plan, err := home.ReadJSON[driverPlan](filepath.Join(p.Files, drive.PlanFile))
	if err != nil {
		return nil, err
	}
	started := make(chan printed, 1)
	drive.Listen(p.Pipe, func(line printed) {
		switch {
		case line.Kind == schemas.LogReply:
			p.Log.Said(line.Text)
		case line.Kind == schemas.LogCall:
			p.Log.Notef("%s: %s", line.Tool, line.Text)
		case line.Kind == schemas.LogNote:
			p.Log.Notef("%s", line.Text)
		case line.Key+line.Fatal != "" && len(started) == 0:
			started <- line
		}
	})
	start, err := drive.Await(ctx, p.Pipe, started)
	if start.Fatal != "" {
		err = errors.New(start.Fatal)
	}
	return driver{plan, start.Key}, err
}

func (d driver) give(ctx context.Context, o drive.Order) (outcome, error) {
	return give(ctx, d.Socket, order{o, d.key})
}

// Status implements drive.Driver.
func (d driver) Status() harness.Status {
	o, err := askStatus(context.Background(), d.Socket)
	if err != nil {
		return harness.Status{State: schemas.SeatBusy, Background: true}
	}
	status := o.status()
	status.Background = o.worksInBackground(d.Socket)
	return status
}

// Interrupt implements drive.Driver.
func (d driver) Interrupt(ctx context.Context) (bool, error) {
	o, err := d.give(ctx, drive.Order{Verb: drive.Interrupt})
	return o.Busy || err != nil, err
}

// SetMode implements drive.Driver.
func (d driver) SetMode(ctx context.Context, mode harness.Mode) (bool, error) {
	_, err := d.give(ctx, drive.Order{Verb: drive.SetMode, Mode: mode})
	return true, err
}

// Commands implements drive.Driver. They are OpenCode's own, the user's, and those of their skills.
func (d driver) Commands() []schemas.Command {
	ctx, cancel := context.WithTimeout(context.Background(), wakeUpTimeout)
	defer cancel()
	commands := []schemas.Command{{Name: "/compact", Description: "Summarize the conversation, to free up context"}}
	o, _ := d.give(ctx, drive.Order{Verb: drive.Commands}) // the first is there all the same
	for _, c := range o.Commands {
		commands = append(commands, schemas.Command{
			Name: "/" + c.Name, Arguments: strings.Join(c.Hints, " "), Description: c.Description,
		})
	}
	return commands
}

// Run implements drive.Driver.
func (d driver) Run(ctx context.Context, command, arguments string) (string, error) {
	if command == "/compact" && arguments != "" {
		return "", errors.New("/compact takes no arguments")
	}
	o, err := d.give(ctx, drive.Order{Verb: drive.Run, Command: strings.TrimPrefix(command, "/"), Text: arguments})
	return o.Output, err
}
