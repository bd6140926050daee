package sandbox

import (
	"errors"
	"fmt"
	"os"

	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

// Install puts the pinned copy of an agent on the PATH, set up to use a scripted model and to trust
// the work folder. Its config dir is s.Path(name), if that can be chosen.
func (s *Sandbox) Install(name, modelURL string) error {
	agent, err := harnesses.Named(name)
	if err != nil {
		return err
	}
	d := agent.Describe()
	program := need.Harness(d.ProgramName())
	if program == "" {
		return fmt.Errorf("%s is not installed; `make tools` installs it", d.Title)
	}
	// Several of these programs are scripts for Node.
	if node := need.Node(); node != "" {
		if err = os.Symlink(node, s.Path("bin", "node")); errors.Is(err, os.ErrExist) {
			err = nil
		}
	}
	return errors.Join(err, s.UseModel(d, modelURL), os.Symlink(program, s.Path("bin", d.ProgramName())))
}
