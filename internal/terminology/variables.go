package terminology

// Variable is an SDTM coding variable, such as --DECOD.
type Variable struct {
	Suffix string // follows the domain in its name
	Label  string
	Level  int
	Code   bool // it holds the concept's code, not its name
	// Numeric says that SDTM types it as a number.
	Numeric bool
	// Required makes a coding that stops above Level give its own name.
	Required bool
	// Given says that a sponsor's code can be read from it.
	Given bool
	// Narrows says that a name which the sponsor gives must lie under this class.
	Narrows bool
	// After lists the other variables that SDTM puts between the previous one and this.
	After []string
}

// Family is the kind whose codes a system gives: its own, or the one that it supplements.
func (s *System) Family() string {
	if s.Supplements != "" {
		return s.Supplements
	}
	return s.Kind
}

// SDTM returns the system's coding variables, in the standard's order.
func (s *System) SDTM() []Variable {
	if s.Variables == nil {
		return []Variable{{Suffix: "DECOD", Label: "Dictionary-Derived Term", Level: len(s.Levels) - 1, Required: true}}
	}
	return s.Variables
}
