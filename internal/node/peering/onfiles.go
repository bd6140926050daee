package peering

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/internal/planfile"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// filesToTake is those that a command's arguments name, and those that a plan among them names.
func filesToTake(req wire.PeerCommand, env environ.Env) (files []protocol.File, err error) {
	for _, named := range req.Files {
		file := protocol.File{
			Path: named.Path, Content: named.Content, Arg: named.Arg, Keep: named.IsPlan && !named.IsPipe,
		}
		if named.IsPlan && named.IsPipe && req.Command == "schedule add" {
			return nil, schemas.InvalidArgument.Errorf("a schedule on a peer cannot keep a pipe as its plan").
				WithHint("Give a file, or - for standard input.")
		}
		if files = append(files, file); named.IsPlan {
			files = append(files, filesOfPlan(file, req.Vars, env)...)
		}
	}
	total := 0
	for _, file := range files {
		if total += len(file.Content); total > wire.MaxTakenBytes {
			return nil, wire.ErrTakesTooMuch()
		}
	}
	return files, nil
}

// filesOfPlan reads a plan only for its brief files. Its mistakes are the peer's to report.
func filesOfPlan(plan protocol.File, vars map[string]string, env environ.Env) (files []protocol.File) {
	content, _ := text.Decode(plan.Content)
	total := 0
	_, _ = planfile.Parse(planfile.Source{
		Path: plan.Path, Text: content, Vars: vars,
		ReadFile: func(name string) (string, error) {
			if !filepath.IsAbs(name) && !strings.HasPrefix(name, "~/") {
				name = filepath.Join(filepath.Dir(plan.Path), name)
			}
			// One that is not here may be on the peer.
			info, err := os.Stat(env.Expand(name))
			if err != nil || !info.Mode().IsRegular() || info.Size() > planfile.MaxFileBytes {
				return name, nil //nolint:nilerr // The rest of the plan may name others.
			}
			data, err := os.ReadFile(env.Expand(name))
			if err == nil {
				files = append(files, protocol.File{Path: name, Content: data, Keep: plan.Keep})
			}
			if total += len(data); total > wire.MaxTakenBytes {
				return "", errors.New("no more are needed to refuse the command")
			}
			return name, nil
		},
	})
	return files
}
