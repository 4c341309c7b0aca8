package buffer

// Slice returns n of the buffer's bytes, which it must have, from at on.
func (b Buffer) Slice(at, n int) Buffer {
	switch whole := b.layout().(type) {
	case nil:
		return Bytes(b.flat[at : at+n : at+n])
	case onGPU:
		return OnGPU(whole.Slice(at, n))
	case *window:
		return of(whole.layout).Slice(whole.at+at, n)
	}
	if n == 0 {
		return Buffer{}
	}
	if run := b.Run(at); len(run) >= n {
		return Bytes(run[:n:n])
	}
	return of(&window{b.layout(), at, n})
}

type window struct {
	layout
	at, n int
}

func (w *window) size() int { return w.n }

func (w *window) run(offset int) []byte {
	run := w.layout.run(w.at + offset)
	return run[:min(len(run), w.n-offset)]
}
