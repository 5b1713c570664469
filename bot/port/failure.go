package port

import (
	"errors"
	"net/url"
	"time"
)

// Failure is an error from a platform or a model provider. Any other error
// counts as a passing one, after which the request may have taken effect.
type Failure struct {
	Kind FailureKind
	// Reason is for people: what happened and what would help. It holds no
	// secret and no message text.
	Reason     string
	RetryAfter time.Duration
	Cause      error
}

// FailureKind says what to do about a Failure.
type FailureKind int

// The kinds of failure.
const (
	// Passing may succeed if tried again, and may have taken effect.
	Passing FailureKind = iota
	// RateLimited did not take effect; wait for RetryAfter.
	RateLimited
	// Permanent would fail again.
	Permanent
	// TooLong is a request that does not fit a model's context window.
	TooLong
)

func (f *Failure) Error() string {
	if f.Cause == nil {
		return f.Reason
	}
	return f.Reason + ": " + f.Cause.Error()
}

func (f *Failure) Unwrap() error { return f.Cause }

// FailureOf returns the Failure in err, or a passing one.
func FailureOf(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	return &Failure{Reason: "the service could not be reached", Cause: err}
}

// WithoutURL drops the address from the error of a request, since it may hold a secret.
func WithoutURL(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}
