package workers

import (
	"context"
	"errors"
	"time"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// beatsToSilence is how many words in a row a node must miss to be silent.
const beatsToSilence = 5

// clustered reports whether this machine is a node of a cluster.
func (d *daemon) clustered() bool { return d.atStart.Node.Name != "" }

func (d *daemon) appear(ctx context.Context) error {
	p := fleet.Presence{Daemon: proc.Self(), Version: build.Version()}
	if e := d.engine.Load(); e != nil {
		p.Generation = *e.generation.Load()
	}
	return d.fleet.Appear(ctx, p)
}

// join refuses a name that is taken. Without the database, it is left to keepPresence.
func (d *daemon) join(ctx context.Context) error {
	if !d.clustered() {
		return nil
	}
	if err := d.appear(ctx); !errors.Is(err, ledger.ErrUnreachable) {
		return err
	}
	return nil
}

// keepPresence tells the other nodes that this one is there, and reports those that are not.
func (d *daemon) keepPresence(ctx context.Context) {
	// After its own absence, a node gives the others as long to speak: the database may have been lost to them all.
	var last, unbrokenSince time.Time
	for d.awaitLedger(ctx, true) {
		silentAfter := d.settings.Current().Node.SilentAfter.Duration
		err := d.appear(ctx)
		if schemas.CodeOf(err) == schemas.NameTaken {
			d.restart(err) // which then refuses to start, and says why
		}
		now := d.fleet.Ledger.Now()
		if err != nil || now.Sub(last) > silentAfter/2 {
			unbrokenSince = now
		}
		if last = now; now.Sub(unbrokenSince) >= silentAfter {
			err = d.fleet.NoteSilences(ctx)
		}
		d.note("keep in touch with the cluster", err)
		pause(ctx, silentAfter/beatsToSilence)
	}
}

func (d *daemon) examineNodes(ctx context.Context) (findings []schemas.Finding, err error) {
	nodes, err := d.fleet.AllNodes(ctx)
	for _, n := range nodes {
		findings = append(findings, d.examineNode(n).About(n.Name))
	}
	return findings, err
}

func (d *daemon) examineNode(n schemas.Node) schemas.Finding {
	const check = schemas.CheckNode
	switch {
	case n.Here:
		return check.OK("it is this one")
	case n.State == schemas.NodeSilent:
		return check.Warning("it has been silent for %s, with %s running", text.Duration(d.fleet.Ledger.Now().Sub(n.SeenAt)), text.Count(n.Running, "seat")).
			WithFix("Run `usher doctor` there. If the machine is gone for good, `usher nodes forget %s` ends its seats.", n.Name)
	case !d.clustered():
		return check.Problem("it shares this ledger, but this machine has no node.name").WithFix("Set node.name and temporal.address in %s.", d.home.Config)
	case n.Apart:
		return check.Problem("it uses another Temporal namespace, or workflow code that does not match this one's").
			WithFix("Give both nodes one temporal.address, one namespace and one version of Usher.")
	case n.Version != build.Version():
		return check.Warning("it runs version %s, and this one %s", n.Version, build.Version()).WithFix("Install one version on every node.")
	}
	return check.OK("it is up, with %s running; `usher doctor` there checks them", text.Count(n.Running, "seat"))
}
