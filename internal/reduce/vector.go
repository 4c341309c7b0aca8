//go:build (amd64 || arm64) && !weft_portable

package reduce

// maxRun is the most bytes in one call of assembly, during which neither the scheduler nor the
// garbage collector can stop the goroutine.
const maxRun = 64 << 10

// vectorised returns the implementation whose vector registers hold width bytes, a power of two.
func vectorised(name string, width int) *implementation {
	v := &implementation{name: name}
	for t, row := range loops {
		for op, l := range row {
			if l != nil {
				v.kernels[t][op] = l.kernel(width, portable.kernels[t][op])
			}
		}
	}
	return v
}

// kernel gives whole vectors to l, and what is left to rest.
func (l loop) kernel(width int, rest Kernel) Kernel {
	return func(dst, a, b []byte) {
		for len(dst) >= width {
			n := min(len(dst), maxRun) &^ (width - 1)
			l.run(dst[:n], a[:n], b[:n], width)
			dst, a, b = dst[n:], a[n:], b[n:]
		}
		if len(dst) > 0 {
			rest(dst, a, b)
		}
	}
}

// run is a function of its own because a goroutine is preempted at a Go function's entry.
//
//go:noinline
func (l loop) run(dst, a, b []byte, width int) { l(&dst[0], &a[0], &b[0], len(dst), width) }
