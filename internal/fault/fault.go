// Package fault holds the errors that a user can act on.
//
// A fault's message is written for the person who caused it and may quote
// their data, so it is shown to them and never logged. Any other error is
// Rubric's own: it is logged, and carries operations and ids only.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Kind says what went wrong. The web layer maps it to a status in one place.
type Kind int

// The kinds of fault.
const (
	KindInvalid Kind = iota + 1
	KindNotFound
	KindConflict
	KindForbidden
	KindTooLarge
	KindTooMany
)

// Error is a fault with a message that is safe to show to its user.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Invalid reports input that cannot be used as it stands.
func Invalid(format string, args ...any) error {
	return &Error{KindInvalid, fmt.Sprintf(format, args...)}
}

// NotFound reports something that does not exist, or that the user may not see.
func NotFound(format string, args ...any) error {
	return &Error{KindNotFound, fmt.Sprintf(format, args...)}
}

// Conflict reports a request that the present state rules out.
func Conflict(format string, args ...any) error {
	return &Error{KindConflict, fmt.Sprintf(format, args...)}
}

// Forbidden reports a request that the user's role rules out.
func Forbidden(format string, args ...any) error {
	return &Error{KindForbidden, fmt.Sprintf(format, args...)}
}

// TooLarge reports input past a stated limit.
func TooLarge(format string, args ...any) error {
	return &Error{KindTooLarge, fmt.Sprintf(format, args...)}
}

// TooMany reports a request past a stated rate.
func TooMany(format string, args ...any) error {
	return &Error{KindTooMany, fmt.Sprintf(format, args...)}
}

// From returns the fault in err's chain, or nil if err is not a user's.
func From(err error) *Error {
	f, _ := errors.AsType[*Error](err)
	return f
}

// Is reports whether err is a fault of the given kind.
func Is(err error, kind Kind) bool {
	f := From(err)
	return f != nil && f.Kind == kind
}

// Message is what a user is told about an error: a fault's own words, or else the fallback.
func Message(err error, fallback string) string {
	if f := From(err); f != nil {
		return f.Message
	}
	return fallback
}

// Recovering turns a panic in work into its error, with the stack.
func Recovering(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return work()
}
