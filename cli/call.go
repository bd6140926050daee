package cli

import (
	"cmp"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/journal"
	"github.com/usher-fleet/usher/schemas"
)

// changing gives --call-id to a command that changes something.
func (a *app) changing(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.callID, "call-id", "", "this call's `id`; repeating the call with it repeats nothing")
	return cmd
}

// newCall is the id that --call-id gave, or else a new one.
func (a *app) newCall() (string, error) {
	id := cmp.Or(a.callID, ids.New("call"))
	return id, ids.CheckCall(id)
}

// ask runs an operation that changes nothing, and prints its result.
func ask[Req, Res any](a *app, op schemas.Op[Req, Res], args Req, render func(*screen, Res)) error {
	res, err := await(a, op, args)
	if err != nil {
		return err
	}
	return show(a, res, render)
}

// call runs a changing operation, and prints its result. It stays in the journal until that is done.
func call[Req, Res any](a *app, op schemas.Op[Req, Res], args Req, render func(*screen, Res)) (res Res, err error) {
	id, err := a.newCall()
	if err != nil {
		return res, err
	}
	if err := a.daemon.Home.Create(); err != nil {
		return res, err
	}
	req, calls := client.NewRequest(a.daemon, op, id, args), journal.Commands(a.daemon.Home)
	_, triedBefore := calls.Get(id)
	if !triedBefore {
		if err := calls.Add(req); err != nil {
			return res, err
		}
	}
	stop := a.progress(waitOf(op.Name))
	err = a.daemon.Send(a.ctx, req, &res)
	if stop(); err != nil {
		if !triedBefore && schemas.CodeOf(err) != schemas.OutcomeUnknown {
			calls.Remove(id)
		}
		return res, err
	}
	if err = show(a, res, render); err == nil {
		calls.Remove(id)
	}
	return res, err
}

// tell is call for a result whose guidance says all that a person needs.
func tell[Req any, Res interface{ Guide() schemas.Guidance }](a *app, op schemas.Op[Req, Res], args Req) error {
	_, err := call(a, op, args, func(s *screen, res Res) { s.guidance(res.Guide()) })
	return err
}

// summaryOf is the summary of a result whose type is not known.
func summaryOf(result json.RawMessage) string {
	var guidance schemas.Guidance
	_ = json.Unmarshal(result, &guidance) // one that has none is told below
	return cmp.Or(guidance.Summary, "The call took effect.")
}
