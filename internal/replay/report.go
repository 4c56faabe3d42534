package replay

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// curveParts is how many stretches of the file the learning curve has.
const curveParts = 10

// Work counts what some distinct terms cost the coder.
type Work struct {
	Terms      int `json:"terms"`
	Auto       int `json:"auto_accepted"`
	WrongAuto  int `json:"wrong_auto_accepted"`
	Reviewed   int `json:"reviewed"`
	FirstRight int `json:"first_right"` // of those reviewed
	Rejections int `json:"rejections"`
	Searches   int `json:"searches"`
	Actions    int `json:"actions"` // one for each decision, rejection and search
}

func (w *Work) add(other Work) {
	*w = Work{
		w.Terms + other.Terms, w.Auto + other.Auto, w.WrongAuto + other.WrongAuto, w.Reviewed + other.Reviewed,
		w.FirstRight + other.FirstRight, w.Rejections + other.Rejections, w.Searches + other.Searches, w.Actions + other.Actions,
	}
}

// Pass is one way through the file.
type Pass struct {
	Work
	Curve []Work `json:"curve"`
}

// Report compares a pass with learning off and one with it on.
type Report struct {
	Seed  uint64 `json:"seed"`
	Level string `json:"level"` // at which an auto-accepted code is marked
	Off   Pass   `json:"learning_off"`
	On    Pass   `json:"learning_on"`
}

func (r Report) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 3, ' ', tabwriter.AlignRight)
	fmt.Fprintf(&text, "%d distinct terms, shuffled with seed %d.\n\n", r.On.Terms, r.Seed)
	fmt.Fprint(w, "learning\tauto-accepted\twrong at "+r.Level+"\treviewed\tfirst right\trejections\tsearches\tactions\t\n")
	for i, p := range []Pass{r.Off, r.On} {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t\n", []string{"off", "on"}[i], p.Auto, p.WrongAuto, p.Reviewed, p.FirstRight, p.Rejections, p.Searches, p.Actions)
	}
	fmt.Fprint(w, "\nactions in each tenth\t")
	for i := range curveParts {
		fmt.Fprintf(w, "%d\t", i+1)
	}
	for i, p := range []Pass{r.Off, r.On} {
		fmt.Fprintf(w, "\n%s\t", []string{"off", "on"}[i])
		for _, part := range p.Curve {
			fmt.Fprintf(w, "%d\t", part.Actions)
		}
	}
	fmt.Fprintln(w)
	_ = w.Flush() // a builder cannot fail
	if r.Off.Actions > 0 {
		fmt.Fprintf(&text, "\nWith learning, the coder took %.0f%% of the actions.\n", 100*float64(r.On.Actions)/float64(r.Off.Actions))
	}
	return text.String()
}
