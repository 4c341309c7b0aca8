//go:build !linux || !(amd64 || arm64) || weft_portable

package poll

import (
	"errors"
	"runtime"
)

// Yield lets other goroutines run, since portable lanes move nothing without theirs.
func Yield() { runtime.Gosched() }

// Bind fails.
func Bind([]int) error { return errors.New("threads are bound to CPUs only on Linux amd64 and arm64") }
