package forge

import (
	"errors"
	"time"
)

// Cause is why a request to a forge failed.
type Cause string

// The causes of a failure.
const (
	// BadToken is a token that is missing, wrong or expired.
	BadToken Cause = "bad_token"
	// Forbidden is a token that may not do what was asked.
	Forbidden   Cause = "forbidden"
	RateLimited Cause = "rate_limited"
	NotFound    Cause = "not_found"
	// Refused is a request that the forge understood and will not carry out, such as a merge against its rules.
	Refused Cause = "refused"
	// Unavailable is no answer, or one that says nothing. A write may have been made all the same.
	Unavailable Cause = "unavailable"
)

// Error is the failure of a request to a forge.
type Error struct {
	Cause Cause
	// Message is one short line for a person. It never holds the token.
	Message string
	// RetryAfter is how long the forge has asked to be left alone, if it has.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// CauseOf is empty for no error, and for one that is not a forge's.
func CauseOf(err error) Cause {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Cause
	}
	return ""
}
