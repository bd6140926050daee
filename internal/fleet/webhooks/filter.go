package webhooks

import (
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/webhooks/services"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const maxNameBytes = 100

// cleanFilter puts each list in lower case, without the spaces and at signs that people type.
func cleanFilter(f schemas.WebhookFilter) (schemas.WebhookFilter, error) {
	for _, list := range []*[]string{
		&f.Events, &f.Actions, &f.Actors, &f.IgnoreEvents, &f.IgnoreActions, &f.IgnoreActors,
	} {
		var names []string
		for given := range strings.SplitSeq(strings.Join(*list, ","), ",") {
			switch name := strings.TrimPrefix(core.Fold(given), "@"); {
			case name == "" || slices.Contains(names, name):
			case len(name) > maxNameBytes || text.Inert(name) != name || strings.ContainsAny(name, "!*"):
				return f, schemas.InvalidArgument.Errorf("a filter cannot match %.40q", given).
					WithHint("Give whole names, with commas between them. " +
						"To leave some out, use --ignore-event, --ignore-action or --ignore-actor.")
			default:
				names = append(names, name)
			}
		}
		if len(*list) > 0 && len(names) == 0 { // An empty list would pass everything.
			return f, schemas.InvalidArgument.Errorf("a filter has no name in it").
				WithHint("Give names, with commas between them.")
		}
		*list = names
	}
	return f, nil
}

// filteredBy names the part of an event for which a filter leaves it out. It is empty if the event passes.
func filteredBy(f schemas.WebhookFilter, e services.Event) string {
	events := slices.Clone(e.Names)
	for _, name := range e.Names {
		for _, action := range e.Actions {
			events = append(events, name+"."+action)
		}
	}
	switch {
	case !passes(events, f.Events, f.IgnoreEvents):
		return "event"
	case !passes(e.Actions, f.Actions, f.IgnoreActions):
		return "action"
	case !passes(e.Actors, f.Actors, f.IgnoreActors):
		return "actor"
	}
	return ""
}

func passes(names, wanted, ignored []string) bool {
	anyIn := func(list []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(list, core.Fold(name)) })
	}
	return (len(wanted) == 0 || anyIn(wanted)) && !anyIn(ignored)
}
