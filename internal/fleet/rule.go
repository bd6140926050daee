package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/policy"
	"github.com/usher-fleet/usher/internal/secret"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// deciderOf is what the settings say of a question's category, made stricter where that would not do.
func (t txn) deciderOf(q ledger.Question) schemas.Decider {
	req := q.Request.V
	decider := t.settings().Questions.Decider(req.Category)
	switch {
	case req.Kind == schemas.PromptDialog:
		return schemas.OwnerDecides
	case decider == schemas.LeadDecides && slices.ContainsFunc(req.Asks, func(a schemas.Ask) bool { return a.Secret }):
		return schemas.OwnerDecides
	case decider == schemas.AlwaysAllow && t.Occupant(t.Launch(q.LaunchID).OccupantID).PermissionMode == string(harness.Planning):
		return schemas.OwnerDecides // it was hired to change nothing
	}
	return decider
}

// applyPolicy settles a question if a rule or its category does. A denial comes before an allow, and a rule before a category.
func (t txn) applyPolicy(q ledger.Question) (settled bool) {
	req, decider := q.Request.V, t.deciderOf(q)
	allow, deny, savedBy := t.rulesFor(q, decider)
	ofRules := func(rules ...policy.Rule) string {
		names := make([]string, len(rules))
		for i, r := range rules {
			names[i] = fmt.Sprintf("the rule %s from %s", text.Head(secret.Mask(r.String()), headlineBytes), savedBy[r.String()])
		}
		return text.Line(strings.Join(names, " and "))
	}
	bySetting := "the setting for " + string(req.Category)

	forbidding, denied, unsure := policy.Denying(deny, req)
	allowing := policy.Allowing(allow, req)
	switch {
	case denied:
		t.denyUnasked(q, ofRules(forbidding))
	case len(allowing) > 0 && !unsure:
		t.allowUnasked(q, ofRules(allowing...))
	case decider == schemas.AlwaysDeny:
		t.denyUnasked(q, bySetting)
	case decider == schemas.AlwaysAllow && !unsure:
		t.allowUnasked(q, bySetting)
	default:
		return false
	}
	return true
}

func (t txn) allowUnasked(q ledger.Question, by string) {
	t.settleQuestion(q, schemas.QuestionAllowed, ledger.UsherID, "allowed by "+by, wire.Ruling{Decision: schemas.Allow})
}

func (t txn) denyUnasked(q ledger.Question, by string) {
	t.settleQuestion(q, schemas.QuestionDenied, ledger.UsherID, "denied by "+by, denial("Denied by "+by+". Do not work around it."))
}

// rulesFor gives the rules that bear on a question, and where each is from. A lead's count only where it could answer itself.
func (t txn) rulesFor(q ledger.Question, decider schemas.Decider) (allow, deny []policy.Rule, from map[string]string) {
	settings := t.settings().Questions
	allow, deny, from = slices.Clone(settings.Allow), slices.Clone(settings.Deny), map[string]string{}
	for _, r := range slices.Concat(allow, deny) {
		from[r.String()] = "the settings"
	}
	seat := t.Seat(q.SeatID)
	for _, saved := range t.RulesFor(seat.Workspace, q.LaunchID) {
		r, err := policy.Parse(saved.Rule)
		switch leadsOwn := saved.ByID == seat.LeadID && decider == schemas.LeadDecides && (q.DueAt == 0 || q.LeadID != ""); {
		case err != nil || saved.ByID != ledger.OwnerID && !leadsOwn:
			continue
		case saved.Decision == schemas.Allow:
			allow = append(allow, r)
		default:
			deny = append(deny, r)
		}
		from[r.String()] = called(t.Seat(saved.ByID))
	}
	return allow, deny, from
}

// applyRules settles the waiting questions that a new rule matches, and returns their ids.
func (t txn) applyRules() (settled []string) {
	for _, q := range t.WaitingQuestions() {
		if q.ExpiresAt > t.Now() && t.applyPolicy(q) {
			settled = append(settled, q.ID)
		}
	}
	return settled
}

func alsoSettled(questions []string) string {
	if len(questions) == 0 {
		return ""
	}
	return " That settled " + text.Count(len(questions), "waiting question") + "."
}

// remember saves the rules that an answer asks for.
func (t txn) remember(c Caller, q ledger.Question, answer schemas.AnswerRequest) (saved []ledger.Rule, err error) {
	row := ledger.Rule{Workspace: t.Seat(q.SeatID).Workspace, Decision: answer.Decision, ByID: c.Seat.ID}
	switch {
	case answer.Remember == "" && answer.Rule == "":
		return nil, nil
	case answer.Remember == schemas.ForRun:
		row.LaunchID = q.LaunchID
	case answer.Remember != schemas.Always:
		return nil, schemas.InvalidArgument.Errorf("say for how long to remember it").WithHint("Give remember as run (--for-run) or, as the owner, always (--always).")
	case !c.IsOwner():
		return nil, schemas.NotAllowed.Errorf("only the owner saves a rule for a workspace").WithHint("Remember it for the run instead.")
	}
	rules := policy.RulesFor(q.Request.V)
	if answer.Rule != "" {
		rules = make([]policy.Rule, 1)
		if rules[0], err = policy.Parse(answer.Rule); err != nil {
			return nil, err
		}
	}
	matches := len(policy.Allowing(rules, q.Request.V)) > 0
	if answer.Decision == schemas.Deny {
		_, matches, _ = policy.Denying(rules, q.Request.V)
	}
	switch {
	case !matches && answer.Rule != "" && q.Request.V.Category != schemas.ProtectedEdit:
		return nil, schemas.InvalidArgument.Errorf("the rule %.200s does not match this question", rules[0]).WithHint("Leave it out, to remember just this request.")
	case !matches:
		return nil, schemas.InvalidArgument.Errorf("no rule can stand for this question").WithHint("Answer it for this once.")
	}
	for _, r := range rules {
		saved = append(saved, t.saveRule(row, r))
	}
	return saved, nil
}

// saveRule stores a rule, in place of any that reads the same.
func (t txn) saveRule(row ledger.Rule, r policy.Rule) ledger.Rule {
	row.Rule, row.Seq = r.String(), t.Next()
	row.ID = ids.Derive("rule", row.Workspace, row.LaunchID, row.ByID, row.Rule)
	t.PutRule(row)
	t.Record(ledger.Event{Kind: "rule_saved", Ref: row.ID, SeatID: row.ByID, PeerID: t.Launch(row.LaunchID).SeatID, Detail: t.describeRule(row)})
	return row
}

func (t txn) describeRule(r ledger.Rule) string {
	where := "in " + r.Workspace
	if r.LaunchID != "" {
		where = "until " + t.Seat(t.Launch(r.LaunchID).SeatID).Name + " exits"
	}
	return text.Line(fmt.Sprintf("Rule %s: %s %s %s.", r.ID, r.Decision, text.Head(secret.Mask(r.Rule), headlineBytes), where))
}

func (t txn) ruleView(r ledger.Rule) schemas.Rule {
	return schemas.Rule{RuleID: r.ID, Decision: r.Decision, Rule: r.Rule, Workspace: r.Workspace, Seat: t.Seat(t.Launch(r.LaunchID).SeatID).Name, By: t.Seat(r.ByID).Name}
}

func checkMayRule(c Call) error {
	switch {
	case !c.IsOwner():
		return schemas.NotAllowed.Errorf("only the owner changes the rules").WithHint("Ask the owner.")
	case !c.isPerson():
		return notByAgent()
	}
	return nil
}

// AddRule saves a rule for the owner's workspace, and settles the waiting questions that it matches.
func (f *Fleet) AddRule(ctx context.Context, c Call, req schemas.AddRuleRequest) (schemas.RuleResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.RuleResult, ref string, err error) {
		if err := checkMayRule(c); err != nil {
			return res, "", err
		}
		r, err := policy.Parse(req.Rule)
		switch req.Decision = schemas.Decision(fold(string(req.Decision))); {
		case err != nil:
			return res, "", err
		case req.Decision != schemas.Allow && req.Decision != schemas.Deny:
			return res, "", schemas.InvalidArgument.Errorf("%.40q is not a decision", req.Decision).WithHint("Give allow or deny.")
		case c.Workspace == "":
			return res, "", schemas.UnknownDirectory.Errorf("your working directory no longer exists").WithHint("Change to the workspace that the rule is for.")
		}
		row := t.saveRule(ledger.Rule{Workspace: c.Workspace, Decision: req.Decision, ByID: c.Seat.ID}, r)
		res.Rule, res.Settled = t.ruleView(row), t.applyRules()
		res.Summary = t.describeRule(row) + alsoSettled(res.Settled)
		return res, row.ID, nil
	})
}

// RemoveRule forgets a saved rule.
func (f *Fleet) RemoveRule(ctx context.Context, c Call, req schemas.RuleRef) (schemas.RuleResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.RuleResult, ref string, err error) {
		if err := checkMayRule(c); err != nil {
			return res, "", err
		}
		row := t.Rule(fold(text.Line(req.RuleID)))
		if row.ID == "" {
			return res, "", schemas.NotFound.Errorf("there is no rule %.60q", req.RuleID).WithHint("`usher rule list` gives their ids. One with none is in config.toml.")
		}
		t.DeleteRule(row.ID)
		t.Record(ledger.Event{Kind: "rule_removed", Ref: row.ID, SeatID: c.Seat.ID, Detail: t.describeRule(row)})
		res.Rule, res.Summary = t.ruleView(row), "Removed. "+t.describeRule(row)
		return res, row.ID, nil
	})
}

// ListRules lists those from the settings, and then those that were saved. A seat sees only its own workspace's.
func (f *Fleet) ListRules(ctx context.Context, c Call, paging schemas.Paging) (schemas.Page[schemas.Rule], error) {
	return list(ctx, f, paging, func(t txn, w window) (schemas.Page[schemas.Rule], error) {
		var all []schemas.Rule
		set := func(decision schemas.Decision, rules []policy.Rule) {
			for _, r := range rules {
				all = append(all, schemas.Rule{Decision: decision, Rule: r.String(), By: t.Seat(ledger.OwnerID).Name})
			}
		}
		set(schemas.Deny, t.settings().Questions.Deny)
		set(schemas.Allow, t.settings().Questions.Allow)
		for _, r := range t.Rules() {
			if c.IsOwner() || r.Workspace == c.Workspace {
				all = append(all, t.ruleView(r))
			}
		}
		return pageOf(w, all), nil
	})
}
