package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/internal/testkit/sshd"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// roundTrip is that of the network under ssh.
	roundTrip   = 100 * time.Millisecond
	wakesAcross = 11
	backlog     = 1000
	// fewTrips is how many batches a backlog may take.
	fewTrips = 3
)

// acrossALink times wake-ups on a peer against those at home, and counts the round trips that a backlog takes.
func acrossALink(laptop *sandbox.Sandbox) (err error) {
	box, err := sandbox.New(laptop.Bin)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	b := &claudeBench{Sandbox: laptop, model: model.Start()}
	defer b.model.Close()
	b.check(errors.Join(laptop.Install("claude", b.model.URL()), box.Install("claude", b.model.URL())))
	server, err := sshd.StartApart("box", laptop, box, sshd.Network{RoundTrip: roundTrip})
	if err != nil {
		return err
	}
	defer server.Close()
	b.run("usher", "peer", "add", "box")
	lead, err := newSeat(laptop, "lead")
	if err := errors.Join(err, b.err); err != nil {
		return err
	}
	if wakeAcross(b, lead, box); b.err == nil {
		drain(b, lead, box, server)
	}
	return b.err
}

func wakeAcross(b *claudeBench, lead seat, box *sandbox.Sandbox) {
	hire := []string{"--as=lead", "hire", "--brief=Wait.", "--permission-mode=manual"}
	b.run("usher", append(hire, "near")...)
	b.run("usher", append(hire, "far", "--node=box", "--dir="+box.Work)...)
	var near, far samples
	for range wakesAcross {
		for name, into := range map[string]*samples{"near": &near, "far": &far} {
			b.time(into, name, func() {
				_, err := do(lead, schemas.MessageSeat, schemas.MessageSeatRequest{Seat: name, Message: "Wake up."})
				b.check(err)
			})
		}
	}
	if b.err == nil {
		more, limit := far.median()-near.median(), roundTrip+100*time.Millisecond
		result(more <= limit, fmt.Sprintf("at most %v more", limit), "wake on a peer %v away: %v, at home %v: %v more",
			roundTrip, far.median(), near.median(), more)
	}
}

func drain(b *claudeBench, lead seat, box *sandbox.Sandbox, server *sshd.Server) {
	reader, err := newSeat(box, "reader")
	b.check(err)
	send := func() {
		_, err := do(lead, schemas.Send, schemas.SendRequest{Seat: "reader@box", Body: strings.Repeat("word ", 40)})
		b.check(err)
	}
	link := func(until string, holds func(schemas.Peer) bool) (p schemas.Peer) {
		b.check(sandbox.Await(until, func() bool {
			page, err := do(lead, schemas.ListPeers, schemas.Paging{})
			if err == nil {
				p = page.Items[0]
			}
			return holds(p)
		}))
		return p
	}
	send()
	link("the first message to cross", func(p schemas.Peer) bool { return p.Waiting == 0 })
	server.Cut()
	link("the link to go", func(p schemas.Peer) bool { return p.State == schemas.PeerDown })
	for range backlog {
		send()
	}
	server.Mend()
	up := link("the backlog to drain", func(p schemas.Peer) bool { return p.State == schemas.PeerUp && p.Waiting == 0 })
	took := time.Since(up.Since).Round(time.Millisecond)

	inbox, err := do(reader, schemas.Inbox, schemas.InboxRequest{Peek: true})
	if b.check(err); inbox.Waiting != backlog+1 {
		b.check(fmt.Errorf("%d messages of %d have crossed", inbox.Waiting, backlog+1))
	}
	owner := *lead.Client
	owner.Origin.As = ""
	history, err := do(seat{&owner}, schemas.History, schemas.HistoryRequest{Of: "box"})
	b.check(err)
	trips := 0
	for _, e := range history.Items {
		if e.At.After(up.Since) && e.Kind == "step" && strings.Contains(e.Detail, "SendCalls") {
			trips++
		}
	}
	if b.err == nil {
		result(trips > 0 && trips <= fewTrips, fmt.Sprintf("at most %d round trips", fewTrips),
			"%d queued messages drain in %d, and %v", backlog, trips, took)
	}
}
