package services

import (
	"cmp"

	"github.com/usher-fleet/usher/internal/fleet/webhooks/signature"
)

func readGitHub(r Request, secret string) (Event, error) {
	const header = "X-Hub-Signature-256"
	if err := signature.CheckHex(secret, r.Header(header), r.Body); err != nil {
		return Event{}, errUnsigned(err, header)
	}
	p, payload := forgePayload{event: r.Header("X-GitHub-Event")}, payloadOf(r.Body)
	if err := decode(payload, &p); err != nil {
		return Event{}, err
	}
	return p.toEvent(signature.BodyID(payload)), nil
}

// giteaReviews gives GitHub's word for the verdict in each of Gitea's events for a review.
var giteaReviews = map[string]string{
	"pull_request_approved": "approved",
	"pull_request_rejected": "changes_requested",
	"pull_request_comment":  "commented",
}

// readGitea reads Forgejo's events too. Both follow GitHub's, except in what is mended here.
func readGitea(r Request, secret string) (Event, error) {
	header := func(name string) string { return cmp.Or(r.Header("X-Forgejo-"+name), r.Header("X-Gitea-"+name)) }
	payload := payloadOf(r.Body) // Unlike GitHub, they sign the payload and not the form around it.
	if err := signature.CheckHex(secret, header("Signature"), payload); err != nil {
		return Event{}, errUnsigned(err, "X-Gitea-Signature or X-Forgejo-Signature")
	}
	p := forgePayload{event: header("Event")}
	if err := decode(payload, &p); err != nil {
		return Event{}, err
	}
	if verdict, isReview := giteaReviews[p.event]; isReview {
		p.event, p.Review.State, p.Review.Body = "pull_request_review", verdict, p.Review.Content
	}
	e := p.toEvent(signature.BodyID(payload))
	e.Names = present(p.event, header("Event"), header("Event-Type"))
	return e, nil
}
