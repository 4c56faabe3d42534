package learn

// Trial is how a refitted ranker did against the live one, on decisions that neither has seen.
type Trial struct {
	Decisions int    `json:"decisions"` // that it was fitted to
	HeldOut   int    `json:"held_out"`
	Live      Result `json:"live"`
	Fitted    Result `json:"fitted"`
}

// Result is one ranker's showing on held-out decisions.
type Result struct {
	Loss      float64 `json:"loss"`
	First     int     `json:"first"`      // the coder's code came first
	WrongAuto int     `json:"wrong_auto"` // another code would have been auto-accepted
}

// Passed reports whether the fit did no worse, by any measure.
func (t Trial) Passed() bool {
	return t.Fitted.Loss <= t.Live.Loss && t.Fitted.First >= t.Live.First && t.Fitted.WrongAuto <= t.Live.WrongAuto
}
