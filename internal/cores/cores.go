// Package cores shares the processor between background work and pages.
package cores

import "runtime"

// Count is how many cores the process may use, and so how much work to do at once.
var Count = runtime.GOMAXPROCS(0)

// MakeRoom lets Go run more goroutines than background work keeps busy. A page
// that wakes from a query then gets a core from the kernel at once, where Go
// would leave it waiting for up to 10 ms each time.
func MakeRoom() { runtime.GOMAXPROCS(2*Count + 4) }
