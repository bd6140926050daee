package webhooks_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/webhooks"
	"github.com/usher-fleet/usher/internal/fleet/webhooks/services"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

type (
	request = schemas.AddWebhookRequest
	filter  = schemas.WebhookFilter
)

func TestBadOptionsAreRefusedWithTheirCause(t *testing.T) {
	r := New(t)
	r.Seats("lead")
	pushes := filter{Events: []string{"push"}}
	for cause, req := range map[string]request{
		`the events of "jira"`:    {Seat: "lead", Service: "jira"},
		"only a service's events": {Seat: "lead", Filter: pushes},
		"say where it posts to":   {Service: "linear"},
		"posts to nobody has no":  {Service: "github", Filter: pushes},
		`cannot match "!push"`:    {Seat: "lead", Service: "github", Filter: filter{Events: []string{"!push"}}},
		"has no name in it":       {Seat: "lead", Service: "github", Filter: filter{Actors: []string{" ,"}}},
		`a pause of "2h"`:         {Seat: "lead", Burst: "2h"},
		`a pause of "soon"`:       {Seat: "lead", Burst: "soon"},
		"the secret is empty":     {Seat: "lead", Secret: "\ufeff \r\n"},
		"more than one line":      {Seat: "lead", Secret: "PRIVATE\nPRIVATE"},
		"an invisible character":  {Seat: "lead", Secret: "PRIVATE\u200b"},
		"the secret is over":      {Seat: "lead", Secret: strings.Repeat("PRIVATE", 200)},
	} {
		req.Name = "hook"
		_, err := Try(r, Owner, webhooks.Add, req)
		require.Equal(t, schemas.InvalidArgument, schemas.CodeOf(err), cause)
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "PRIVATE")
	}
}

func TestOptionsAreReadAsPeopleTypeThem(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		added := Do(r, Owner, webhooks.Add, request{
			Name: "gh", Seat: "lead", Service: " GitHub", Secret: "\ufeff my secret \r\n\r\n",
			Filter: filter{Events: []string{"Push, Issues,", "push"}, IgnoreActors: []string{"@Bot"}},
		})
		require.Empty(t, added.Secret)
		require.Equal(t, "my secret", Must(webhooks.Find(t.Context(), r.Fleet, "gh")).Secret)
		listed := Do(r, Owner, webhooks.List, schemas.Paging{}).Items[0]
		require.Equal(t, []string{"github", "5s"}, []string{listed.Service, listed.Burst})
		require.Equal(t, filter{Events: []string{"push", "issues"}, IgnoreActors: []string{"bot"}}, listed.Filter)
	})
}

func TestAFilterSaysWhatItLeftOut(t *testing.T) {
	r := New(t)
	r.Seats("lead")
	event := services.Event{
		ID: "1", Text: "x", Names: []string{"check_run"},
		Actions: []string{"completed", "failure"}, Actors: []string{"Octocat"},
	}
	list := strings.Fields
	for _, test := range []struct {
		filter filter
		part   string
	}{
		{filter{}, ""},
		{filter{Events: list("push CHECK_RUN"), Actions: list("failure"), Actors: list("octocat")}, ""},
		{filter{Events: list("push check_run.failure"), IgnoreActors: list("octo")}, ""},
		{filter{Events: list("push check_run.success")}, "event"},
		{filter{Events: list("check_run"), IgnoreEvents: list("check_run.completed")}, "event"},
		{filter{Actions: list("opened")}, "action"},
		{filter{IgnoreActions: list("failure")}, "action"},
		{filter{Actors: list("octo")}, "actor"},
		{filter{IgnoreActors: list("OCTOCAT")}, "actor"},
	} {
		add := request{Name: "gh", Seat: "lead", Service: "github", Burst: "0", Filter: test.filter}
		Do(r, Owner, webhooks.Add, add)
		hook := Must(webhooks.Find(t.Context(), r.Fleet, "gh"))
		reply := Must(webhooks.ReceiveEvent(t.Context(), r.Fleet, hook, event))
		require.Equal(t, test.part, strings.TrimPrefix(reply.Ignored, "the webhook's filter leaves out its "), test)
		require.Equal(t, test.part == "", len(r.Mail("lead")) == 1, test)
		removed := Do(r, Owner, webhooks.Remove, schemas.WebhookRef{Name: "gh"})
		require.Equal(t, test.part != "", removed.Ignored == 1, test)
	}
}
