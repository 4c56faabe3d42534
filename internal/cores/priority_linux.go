package cores

import "syscall"

// niceness gives a thread about a tenth of an ordinary one's share when they compete.
const niceness = 10

func lowerPriority() {
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, syscall.Gettid(), niceness) // which fails only if it is lower already
}
