// Package services reads the events that hosted services post to a webhook. It checks each one's
// signature, and puts it in a line or two that a model can use.
package services

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/schemas"
)

// Service is a hosted service whose events Usher can read.
type Service struct {
	// Name is as it is typed and stored, and Title as it is written.
	Name, Title string
	// IsForge says that Usher also asks this service for news, so that an event can make it ask sooner.
	IsForge bool
	// MaxBytes is the size of the largest body that is taken from it.
	MaxBytes int
	// Read checks that a request is signed with a secret, and returns its event.
	Read func(r Request, secret string) (Event, error)
}

// GitHub sends nothing over 25 MB, and Linear's own client takes nothing over 5 MiB.
var all = []Service{
	{Name: "github", Title: "GitHub", IsForge: true, MaxBytes: 25 << 20, Read: readGitHub},
	{Name: "gitea", Title: "Gitea", IsForge: true, MaxBytes: 25 << 20, Read: readGitea},
	{Name: "forgejo", Title: "Forgejo", IsForge: true, MaxBytes: 25 << 20, Read: readGitea},
	{Name: "linear", Title: "Linear", MaxBytes: 5 << 20, Read: readLinear},
}

// Named finds a service by its name.
func Named(name string) (s Service, found bool) {
	if i := slices.IndexFunc(all, func(s Service) bool { return s.Name == name }); i >= 0 {
		return all[i], true
	}
	return s, false
}

// Names lists the services.
func Names() (names []string) {
	for _, s := range all {
		names = append(names, s.Name)
	}
	return names
}

// Request is what was posted to a webhook, and when.
type Request struct {
	Header func(name string) string
	Body   []byte
	At     time.Time
}

// Event is something that happened in a service.
type Event struct {
	// ID is the same each time that the event is delivered. It is made only of what was signed.
	ID string
	// Names, Actions and Actors each hold every word by which a filter may know that part of it.
	// Its outcome, such as "failure" or "merged", counts as an action.
	Names, Actions, Actors []string
	// Text says what happened. All of it is safe to show, and others' words are in quotes.
	Text string
	// IsPing says that it only tests the webhook.
	IsPing bool
	// Repo is the page of the forge's repository in which it happened, if there is one.
	Repo string
	// Write is what was done, if Usher does such things too. Otherwise it is zero.
	Write forges.Write
	// IsBareReview says that it is a review with no verdict and no words. A reply in a thread makes one,
	// and Gitea's has no id. Write is then the opening of its pull request.
	IsBareReview bool
}

func errUnsigned(cause error, header string) error {
	return schemas.NotAllowed.Errorf("%v", cause).
		WithHint("The sender and the webhook must have the same secret, and the signature comes in %s.", header)
}

var errNotAnEvent = schemas.InvalidArgument.Errorf("the body is not an event in JSON").
	WithHint("To post text, use a webhook that names no service.")

// payloadOf takes the JSON out of a form. A body that is not a form is returned as it is.
func payloadOf(body []byte) []byte {
	if escaped, isForm := bytes.CutPrefix(body, []byte("payload=")); isForm {
		if payload, err := url.QueryUnescape(string(escaped)); err == nil {
			return []byte(payload)
		}
	}
	return body
}

// decode reads a payload. One name has different types in different events, and new events keep
// coming, so a field of another type than was expected is left empty.
func decode(payload []byte, into any) error {
	err := json.Unmarshal(payload, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); err == nil || ok && mismatch.Field != "" {
		return nil
	}
	return errNotAnEvent
}

// present lists the values that are not empty.
func present(values ...string) []string {
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}
