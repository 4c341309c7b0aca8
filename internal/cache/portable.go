//go:build !amd64 || weft_portable

package cache

import "sync/atomic"

// Publish is word.Store(value).
func Publish(word *atomic.Uint64, value uint64, _ *byte) { word.Store(value) }

// Claim does nothing.
func Claim(*byte) {}

var untouched atomic.Uint32

// Pause spins for some tens of nanoseconds, so many times over.
func Pause(times int) {
	for range 32 * times {
		untouched.Load()
	}
}

// Copy is copy.
func Copy(dst, src []byte) int { return copy(dst, src) }

// Stream is copy.
func Stream(dst, src []byte) int { return copy(dst, src) }
