//go:build amd64 && !weft_portable

package cache

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Publish is word.Store(value), and begins to take the line of next for writing. Go's store is an
// exchange, which waits for earlier stores to finish: a core that polls the line can take it back
// in between. This is a plain store and then a barrier, so they all land together.
//
//go:noescape
func Publish(word *atomic.Uint64, value uint64, next *byte)

// Claim begins to take the line of p for writing.
//
//go:noescape
func Claim(p *byte)

// Pause leaves the core and the memory alone for some tens of nanoseconds, so many times over.
func Pause(times int)

const (
	line = 64
	// Below this, Go's copy is a vector loop too.
	minRun = 2 << 10
)

// Go copies with a string instruction, which AMD's processors are slow at when another core has the lines.
var prefersVectors = cpu.X86.HasAVX2 && isAMD()

// Copy is copy, to or from memory that another core has just used. The two must not overlap.
func Copy(dst, src []byte) int {
	if len(dst) < minRun || !prefersVectors {
		return copy(dst, src)
	}
	return byLines(dst, src, false)
}

// Stream is copy for a destination that had better not stay in the cache. The two must not overlap.
func Stream(dst, src []byte) int { return byLines(dst, src, true) }

// byLines cannot be preempted, so its callers copy well under a megabyte at a time.
func byLines(dst, src []byte, pastCache bool) int {
	dst = dst[:min(len(dst), len(src))]
	done := copy(dst[:min(len(dst), int(-uintptr(unsafe.Pointer(unsafe.SliceData(dst)))%line))], src)
	if n := (len(dst) - done) &^ (line - 1); n > 0 {
		if pastCache {
			streamLines(&dst[done], &src[done], n)
		} else {
			copyLines(&dst[done], &src[done], n)
		}
		done += n
	}
	copy(dst[done:], src[done:])
	return len(dst)
}

//go:noescape
func copyLines(dst, src *byte, n int)

//go:noescape
func streamLines(dst, src *byte, n int)

func isAMD() bool
