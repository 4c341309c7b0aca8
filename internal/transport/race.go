//go:build race

package transport

import (
	"runtime"
	"unsafe"
)

// The two ends of a lane have no Go memory in common, so all lanes share this, as package syscall's descriptors do.
var order int64

// Writing tells the race detector that what has happened so far is known to whoever reads the next bytes.
func Writing() { runtime.RaceReleaseMerge(unsafe.Pointer(&order)) }

// HasRead is the reader's counterpart of [Writing].
func HasRead() { runtime.RaceAcquire(unsafe.Pointer(&order)) }
