package doctor

import (
	"os"
	"slices"
	"strings"
)

// Setting is an environment variable that bears on Rubric, as this process has it.
type Setting struct{ Name, Value string }

// Settings lists the variables that are set. Any that could hold a secret
// shows only that it is set; a URL can hold a password or a key.
func Settings() []Setting {
	var settings []Setting
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" || !strings.HasPrefix(name, "RUBRIC_") && name != "DATABASE_URL" && name != "HF_ENDPOINT" {
			continue
		}
		secret := slices.ContainsFunc([]string{"_KEY", "_SECRET", "_TOKEN", "_PASSWORD", "DATABASE_URL"}, func(end string) bool { return strings.HasSuffix(name, end) })
		if secret || strings.ContainsAny(value, "@?") {
			value = "(set, not shown)"
		}
		settings = append(settings, Setting{name, value})
	}
	return settings
}
