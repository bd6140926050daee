// Package farcommand runs the commands that a peer's owner gives with `usher --on`.
package farcommand

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/node"
	"github.com/usher-fleet/usher/internal/peer/link"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/schemas"
)

// passing begins the name of a folder of files that go when their command ends.
const passing = "passing"

// Runner runs one peer's commands.
type Runner struct {
	*node.Node
	PeerID string
}

// Handle adds the verb that a Runner answers.
func (r Runner) Handle(h link.Handlers) { link.HandleStream(h, protocol.RunCommand, r.start) }

func (r Runner) start(ctx context.Context, req protocol.Command) (none struct{}, then func(net.Conn), _ error) {
	if err := peers.AdmitCommand(ctx, r.Fleet, r.PeerID, req.From); err != nil {
		return none, nil, err
	}
	folder := filepath.Join(r.Home.Taken(), ids.New(passing))
	args, err := r.place(req, folder)
	var p *process
	if err == nil {
		env := r.ForwardedEnv()
		cmd := exec.Command(r.Usher, args...)
		cmd.Dir = cmp.Or(req.Dir, env.Get("HOME"), "/")
		cmd.Env = env.With("PWD", cmd.Dir)
		p, err = startProcess(cmd, req.Terminal)
	}
	if err != nil {
		_ = os.RemoveAll(folder)
		return none, nil, err
	}
	return none, func(stream net.Conn) { p.serve(stream, func() { _ = os.RemoveAll(folder) }) }, nil
}

// place writes a command's files, and gives its arguments with their paths here.
func (r Runner) place(req protocol.Command, passingFolder string) ([]string, error) {
	args := slices.Clone(req.Args)
	for _, file := range req.Files {
		if file.Arg < 0 || file.Arg >= len(args) {
			return nil, schemas.InvalidArgument.Errorf("a file is for an argument that the command lacks").
				WithHint("Install the same version of Usher on both machines.")
		}
		folder := passingFolder
		if file.Keep {
			folder = filepath.Join(r.Home.Taken(), r.PeerID)
		}
		path := filepath.Join(folder, filepath.Clean("/"+file.Path))
		if err := home.WriteDurable(path, file.Content); err != nil {
			return nil, err
		}
		if file.Arg > 0 {
			args[file.Arg] = path
		}
	}
	return args, nil
}

// Sweep removes the files of the commands that an earlier daemon was running.
func Sweep(h home.Home) {
	folders, _ := os.ReadDir(h.Taken()) // There is none until a file is taken along.
	for _, folder := range folders {
		if strings.HasPrefix(folder.Name(), passing) {
			_ = os.RemoveAll(filepath.Join(h.Taken(), folder.Name()))
		}
	}
}
