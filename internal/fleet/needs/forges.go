package needs

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/gate"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const retryForge = "usher forge retry"

// addForges adds one need for each forge that cannot be asked, or that will not take a comment.
func (s *Survey) addForges() {
	for _, f := range forges.InUse(s.tx) {
		it, repo, failing := Item{id: f.ID, seat: s.tx.Seat(ledger.UsherID)}, f.Repo.V, f.Failing.V
		if forges.IsNeed(s.tx, failing) {
			about, next := fmt.Sprintf("cannot work with %s: %s", repo.Page(), failing.Message), retryForge
			if failing.Cause == forge.BadToken {
				next = repo.HowToLogIn() + " && " + next
			}
			if failing.Cause == forge.BadToken && repo.Kind == forge.GitHub {
				about += ". A token in a variable such as GH_TOKEN comes before gh's"
			}
			s.add(it.stuckAs(schemas.NeedForge, failing.Since, about, next))
			continue
		}
		if what, failing := s.refusedWrite(f); what != "" {
			s.add(it.stuckAs(schemas.NeedForge, failing.Since,
				fmt.Sprintf("cannot %s of %s: %s", what, repo.Page(), failing.Message), retryForge))
		}
	}
}

// refusedWrite finds a comment that a forge will not take, or an issue that it will not close.
func (s *Survey) refusedWrite(f ledger.Forge) (what string, _ ledger.Failing) {
	for _, post := range s.tx.Unposted(f.ID) {
		if forges.IsNeed(s.tx, post.Failing.V) {
			return fmt.Sprint("post on #", post.Number), post.Failing.V
		}
	}
	for _, i := range s.tx.IssuesToClose(f.ID) {
		if forges.IsNeed(s.tx, i.Failing.V) {
			return fmt.Sprint("close #", i.Number), i.Failing.V
		}
	}
	return "", ledger.Failing{}
}

// judgePull judges work that has passed the gate, and is in a pull request or on its way there.
// It is zero if only a pause or the settings can keep that from moving.
func (s *Survey) judgePull(it Item, l ledger.Landing) Item {
	p := s.tx.Pull(l.ID)
	f, wait := s.tx.Forge(p.ForgeID), pulls.WaitOf(s.tx, l)
	about, retry := "has a pull request that waits for "+wait.String(), "usher landings retry "+s.nameOf(it.seat)
	switch failing := p.Failing.V; {
	case !gate.OnForge(l) && failing.Count == 0:
	case forges.IsNeed(s.tx, f.Failing.V): // That is the one need.
		return it.waitingUntil(0, "waits for "+f.Repo.V.Page())
	case wait.What == pulls.ToFetch && forges.IsNeed(s.tx, p.Seen.V.Unfetched):
		return it.stuckAs(schemas.NeedLanding, p.Seen.V.Unfetched.Since, about, retry)
	case wait.ForPeople:
		return onPage(it.stuckAs(schemas.NeedPullRequest, p.Seen.V.HeadAt, about, ""), p.URL)
	case wait.What != "":
		return it.waitingUntil(wait.Until, about)
	case forges.IsNeed(s.tx, failing):
		return it.stuckAs(schemas.NeedLanding, failing.Since, pulls.Describe(s.tx, l), retry)
	case failing.Count > 0 || forges.IsShut(f):
		return it.waitingUntil(max(failing.RetryAt, f.Failing.V.RetryAt),
			"waits to try again: "+cmp.Or(failing.Message, f.Failing.V.Message))
	}
	return Item{}
}

// onPage makes a need one that is dealt with on a forge's page.
func onPage(it Item, url string) Item {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	it.next, it.fill = text.ShellWords(opener, url), func(need *schemas.Need) { need.URL = url }
	return it
}
