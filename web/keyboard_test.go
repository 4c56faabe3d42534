package web

import (
	"github.com/go-rod/rod/lib/input"

	"rubric/internal/apptest"
)

var shift = input.ShiftLeft

var namedKeys = map[rune]input.Key{'\n': input.Enter, '\x1b': input.Escape, '→': input.ArrowRight, '↓': input.ArrowDown}

// settled resolves once no request is in flight, the results match the search
// box, and a person would have had time to look.
const settled = `() => new Promise((resolve) => {
	const look = () => {
		const box = document.querySelector("#search");
		const busy = sending || document.querySelector(".htmx-request") || box && box.value !== document.querySelector("#found").dataset.query;
		busy || performance.now() - shownAt <= glance ? setTimeout(look, 10) : resolve();
	};
	look();
})`

// press types keys, each run of them in one go, and waits for the page before and after each run.
func (b *tab) press(runs ...string) *tab {
	b.MustEval(settled)
	for _, run := range runs {
		for _, r := range run {
			key, named := namedKeys[r]
			if !named {
				key = input.Key(r)
			}
			apptest.Check(b.site.t, b.Keyboard.Type(key))
		}
		b.MustEval(settled)
	}
	return b
}

// text returns what the first element that matches a selector says.
func (b *tab) text(selector string) string { return b.MustElement(selector).MustText() }
