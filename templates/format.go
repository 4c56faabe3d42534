// Package templates holds the pages, as templ components. Each takes a typed
// view of what it shows, and none reads the database.
package templates

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"rubric/internal/account"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

type userKey struct{}

// WithUser tells the components who is looking.
func WithUser(ctx context.Context, user account.User) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

func viewer(ctx context.Context) account.User {
	user, _ := ctx.Value(userKey{}).(account.User)
	return user
}

// DatasetURL is the address of a dataset's page, or of one under it such as "/threshold".
func DatasetURL(id int64, under string) string { return fmt.Sprintf("/datasets/%d%s", id, under) }

type integer interface{ ~int | ~int32 | ~int64 }

func number[N integer](n N) string { return humanize.Comma(int64(n)) }

// Plural writes a count with its noun: "1 term", "1,200 terms".
func Plural[N integer](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func bits(entropy float64) string {
	if entropy == 1 {
		return "1 bit"
	}
	return fmt.Sprintf("%.3g bits", entropy)
}

// percent never rounds to all or nothing, which would claim a certainty.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.01:
		return "<1%"
	case share > 0.99 && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func share[N integer](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

var stateNames = map[string]string{
	study.Pending: "Not yet coded", study.Auto: "Auto-accepted", study.Deferred: "Waiting for a coder", study.Coded: "Coded",
	study.Approved: "Approved", study.Queried: "Queried", study.Uncodable: "Not codable", study.Failed: "Failed",
}

// lineage is a concept's ancestors on one line, from the top down.
func lineage(d *terminology.Dictionary, id terminology.ID) string {
	path := d.Path(id)
	names := make([]string, 0, len(path))
	for _, above := range path[:len(path)-1] {
		names = append(names, d.Concepts[above].Name)
	}
	return strings.Join(names, " › ")
}

func conceptName(d *terminology.Dictionary, code string) string {
	if id := d.Find(code); id != terminology.None {
		return d.Concepts[id].Name
	}
	return ""
}

// termContext is a term's route, form, dose and indication on one line.
func termContext(t terminology.Term) string {
	var parts []string
	for _, part := range []string{t.Route, t.Form, t.Dose} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	if t.Indication != "" {
		parts = append(parts, "for "+t.Indication)
	}
	return strings.Join(parts, " · ")
}
