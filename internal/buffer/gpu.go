package buffer

import "github.com/weft/weft/internal/device"

// The CPU cannot touch GPU memory, so Run, Scatter and Gather are not for these buffers.
type (
	onGPU struct{ device.Span }
	inUse struct{ *device.Work }
)

const notOnHost = "weft: GPU memory was taken for the host's"

func (g onGPU) size() int    { return g.Len() }
func (onGPU) run(int) []byte { panic(notOnHost) }
func (u inUse) size() int    { return u.Span().Len() }
func (inUse) run(int) []byte { panic(notOnHost) }

// OnGPU describes GPU memory.
func OnGPU(s device.Span) Buffer { return of(onGPU{s}) }

// Span returns the GPU memory of a buffer that came from OnGPU.
func (b Buffer) Span() (device.Span, bool) {
	g, ok := b.layout().(onGPU)
	return g.Span, ok
}

// Begin returns the buffer as a request uses it. For GPU memory that has Work, which the
// request must end; finding that out may wait for the device, so the caller holds no lock.
func (b Buffer) Begin() Buffer {
	if s, ok := b.Span(); ok {
		return of(inUse{s.Begin()})
	}
	return b
}

// Work returns nil unless the buffer is GPU memory from Begin.
func (b Buffer) Work() *device.Work {
	u, _ := b.layout().(inUse)
	return u.Work
}

// Read is Gather for any buffer, and waits for a device.
func (b Buffer) Read(dst []byte, offset int) error {
	if s, ok := b.Span(); ok {
		return s.Read(dst, offset)
	}
	b.Gather(dst, offset)
	return nil
}

// Write is Scatter for any buffer, which must have room, and waits for a device.
func (b Buffer) Write(offset int, src []byte) error {
	if s, ok := b.Span(); ok {
		return s.Write(offset, src)
	}
	b.Scatter(offset, src)
	return nil
}
