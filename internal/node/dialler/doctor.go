package dialler

import (
	"cmp"
	"context"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/peer/ssh"
	"github.com/usher-fleet/usher/internal/system/build"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// Examine is the doctor's finding for each peer.
func (d *Dialler) Examine(ctx context.Context) ([]schemas.Finding, error) {
	return core.Read(ctx, d.station.Fleet, func(tx *core.Tx) (findings []schemas.Finding, _ error) {
		for _, p := range tx.Peers() {
			findings = append(findings, examine(core.PeerView(tx, p), tx.Age(p.Since)).About(p.Name))
		}
		return findings, nil
	})
}

func examine(p schemas.Peer, age string) schemas.Finding {
	const check = schemas.CheckPeer
	switch isDown := p.State != schemas.PeerUp; {
	case isDown && p.Destination == "":
		return check.OK("it dials this machine, and has been away for %s", age)
	case isDown:
		level := check.Warning
		if ssh.NeedsPerson(p.Trouble) {
			level = check.Problem
		}
		return level("its link has been down for %s, with %s waiting: %s",
			age, cmp.Or(p.WaitingFor, "nothing"), cmp.Or(p.Trouble, "it is being dialled")).
			WithFix("%s", cmp.Or(ssh.Remedy(p.Destination, p.Trouble),
				"`usher peer add "+p.Destination+"` tries each step, and says which fails."))
	case p.Trouble != "":
		return check.Problem("its link is up, but it takes no calls: %s", p.Trouble).
			WithFix("Run `usher doctor` there.")
	case p.Version != build.Version():
		return check.Warning("it runs version %s, and this one %s", p.Version, build.Version()).
			WithFix("On the dialler, `usher peer add DESTINATION --copy` gives the other its version.")
	}
	return check.OK("its link has been up for %s, with %s there; `usher doctor` there checks the rest",
		age, text.Count(p.Seats, "seat"))
}
