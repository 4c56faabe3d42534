package evaluate

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func table(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	w.Flush()
	return text.String()
}

func (r Report) precision(share float64) string {
	if r.AutoAccepted == 0 {
		return "-"
	}
	return percent(share)
}

// String lays the report out for a terminal.
func (r Report) String() string {
	summary := [][]string{
		{"Terms", fmt.Sprint(r.Terms)},
		{"Accuracy at " + r.ScoringLevel, percent(r.Accuracy)},
		{"Right in the first three", percent(r.Top3)},
		{"Right among the candidates", percent(r.Recall)},
		{"Right code pruned", percent(r.Pruned)},
		{fmt.Sprintf("Auto-accepted under %.3g bits", r.Threshold), percent(r.AutoAccepted) + " of terms, " + percent(r.AutoRecords) + " of records"},
		{"  right at " + r.ScoringLevel, r.precision(r.Precision)},
	}
	if finest := r.Levels[len(r.Levels)-1]; finest != r.ScoringLevel {
		summary = append(summary, []string{"  right at " + finest, r.precision(r.CodingPrecision)})
	}
	summary = append(summary, []string{"Calibration error", fmt.Sprintf("%.3f", r.CalibrationError)})
	if r.Unknown > 0 {
		summary = append(summary, []string{"Gold not in this dictionary", fmt.Sprintf("%d terms, counted as wrong", r.Unknown)})
	}

	levels := [][]string{append([]string{"Accuracy", "Terms"}, r.Levels...)}
	deferral := [][]string{{"Deferred"}}
	shown := []int{0, 1, 2, 4, 6, 10} // steps of the curve
	for _, step := range shown {
		deferral[0] = append(deferral[0], fmt.Sprintf("%d%%", 100*step/deferralSteps))
	}
	for i, g := range []Group{r.All, r.Common, r.Uncommon} {
		if g.Terms == 0 {
			continue
		}
		name := []string{"All", "Common", "Uncommon"}[i]
		byLevel, byEntropy, atRandom := []string{name, fmt.Sprint(g.Terms)}, []string{name}, []string{"  at random"}
		for _, a := range g.Accuracy {
			byLevel = append(byLevel, percent(a))
		}
		for _, step := range shown {
			byEntropy, atRandom = append(byEntropy, percent(g.Deferral[step].Accuracy)), append(atRandom, percent(g.Deferral[step].Random))
		}
		levels, deferral = append(levels, byLevel), append(deferral, byEntropy, atRandom)
	}
	parts := []string{table(summary), table(levels), table(deferral)}
	if len(r.Ablation) > 0 {
		r.Name = "All sources"
		parts = append(parts, Compare(append([]Report{r}, r.Ablation...)))
	}
	return strings.Join(parts, "\n")
}

// Compare lays several reports out side by side, a line each.
func Compare(reports []Report) string {
	rows := [][]string{{"", "Terms", "Top-1", "Top-3", "Recall", "Auto", "Precision", "At coding level", "ECE"}}
	for _, r := range reports {
		rows = append(rows, []string{
			r.Name, fmt.Sprint(r.Terms), percent(r.Accuracy), percent(r.Top3), percent(r.Recall), percent(r.AutoAccepted),
			r.precision(r.Precision), r.precision(r.CodingPrecision), fmt.Sprintf("%.3f", r.CalibrationError),
		})
	}
	return table(rows)
}
