package cli

import (
	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

func (a *app) hireCommand() *cobra.Command {
	var req schemas.HireRequest
	cmd := &cobra.Command{
		Use:   "hire NAME [-- ARGV...]",
		Short: "Start a worker, exactly once",
		Example: `  usher hire reviewer --brief "Review the last commit, and report what you find."
  usher hire tests --harness command -- make test`,
		Args: beforeDash(cobra.ExactArgs(1)),
	}
	brief := briefFlags(cmd)
	hireFlags(cmd, &req)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		req.Name, req.Args = args[0], args[1:]
		if req.Brief, err = brief.read(a.stdin); err != nil {
			return err
		}
		res, err := call(a, schemas.Hire, req, renderHire)
		if err == nil && res.State == schemas.HireFailed {
			return statusOf(res.Reason)
		}
		return err
	}
	return a.changing(cmd)
}

func hireFlags(cmd *cobra.Command, req *schemas.HireRequest) {
	cmd.Flags().StringVar(&req.Harness, "harness", "", "claude (default), or command to run ARGV")
	cmd.Flags().StringVar(&req.Host, "host", "", "tmux (default), or process for a command with no terminal")
	cmd.Flags().StringVar(&req.WorkingDirectory, "dir", "", "the `directory` to work in (default: this one)")
	cmd.Flags().StringVar(&req.Role, "role", "", "a few words, such as reviewer")
	cmd.Flags().StringVar(&req.Model, "model", "", "the harness's name for a model")
	cmd.Flags().StringVar(&req.Effort, "effort", "", "low, medium, high, xhigh or max")
	cmd.Flags().StringVar(&req.PermissionMode, "permission-mode", "", "the harness's permission `mode` (default: the lead's)")
	handoffFlags(cmd, &req.HandoffOptions)
}

func renderHire(s *screen, res schemas.HireResult) {
	s.guidance(res.Guidance)
	if res.LastScreen != "" {
		s.line("Its last screen:\n%s", text.Quote(res.LastScreen))
	}
	s.line("Hire: %s", res.HireID)
}
