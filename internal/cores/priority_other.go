//go:build !linux

package cores

// Elsewhere a priority belongs to the whole process.
func lowerPriority() {}
