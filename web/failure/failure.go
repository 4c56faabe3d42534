// Package failure decides, for the pages and the API alike, what status and
// message an error gets.
package failure

import (
	"errors"
	"log/slog"
	"net/http"
	"os"

	"github.com/dustin/go-humanize"

	"rubric/internal/fault"
	"rubric/internal/store"
)

var statuses = map[fault.Kind]int{
	fault.KindInvalid:   http.StatusUnprocessableEntity,
	fault.KindNotFound:  http.StatusNotFound,
	fault.KindConflict:  http.StatusConflict,
	fault.KindForbidden: http.StatusForbidden,
	fault.KindTooLarge:  http.StatusRequestEntityTooLarge,
	fault.KindTooMany:   http.StatusTooManyRequests,
}

// Status returns a fault's status.
func Status(f *fault.Error) int { return statuses[f.Kind] }

// Explain returns what to tell the user, and logs the error if it is Rubric's
// own. route is a pattern, never an address, whose query may hold clinical text.
func Explain(err error, route string) (status int, message string) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = fault.TooLarge("That is more than the %s that Rubric takes at once.", humanize.IBytes(uint64(tooLarge.Limit)))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return http.StatusRequestTimeout, "The request stalled on its way to Rubric. Try it again."
	}
	if f := fault.From(err); f != nil {
		return Status(f), f.Message
	}
	slog.Error("request failed", "route", route, "error", err)
	switch {
	case store.Full(err):
		return http.StatusInsufficientStorage, "Rubric's disk is full, so this was not saved. Tell whoever runs Rubric."
	case store.Passing(err):
		// The reply to a commit can be what was lost.
		return http.StatusServiceUnavailable, "Rubric lost its database for a moment, so this may not have been saved. Try again."
	}
	return http.StatusInternalServerError, "Rubric failed, and its log says why. Nothing was half saved."
}
