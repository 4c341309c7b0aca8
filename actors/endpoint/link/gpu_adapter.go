package link

import (
	"sync"

	"github.com/weft/weft/internal/buffer"
	"github.com/weft/weft/internal/cost"
	"github.com/weft/weft/internal/device"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

// An RDMA adapter can move GPU memory as it does the host's, once that has been enrolled with its fabric.

// enrolments is the memory that lasts, and so stays enrolled until it is freed.
type enrolments struct {
	mu    sync.Mutex
	of    map[*device.Memory]transport.Enrolment
	ended bool
}

// forAdapter returns a buffer as the link's device may take it, with its enrolment if it is GPU memory.
// It returns false if size of its bytes must, or had better, go in frames.
func (l *Link) forAdapter(buf buffer.Buffer, size int) ([]byte, transport.Enrolment, bool) {
	work := buf.Work()
	if work == nil {
		flat, ok := buf.Flat()
		return flat, nil, ok
	}
	span, fabric := work.Span(), l.hub.fabric
	lane := cost.Lane{Bandwidth: l.traits.Bandwidth}
	var within transport.Enrolment
	switch {
	case size <= wire.MaxInline || size > l.hub.settings.GPU.DirectMax || work.Err() != nil:
	case span.Memory().Lasting:
		within = l.hub.enrolments.find(fabric, span.Memory())
	case cost.AdapterPays(lane, device.StageSize, size, cost.Opening):
		within = fabric.EnrolGPU(span, 0)
		work.Defer(within.Close)
	}
	return span.Addresses(), within, within != nil
}

func (e *enrolments) find(fabric transport.Fabric, m *device.Memory) transport.Enrolment {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.of[m] == nil && !e.ended && m.Hold(e) == nil {
		if e.of == nil {
			e.of = map[*device.Memory]transport.Enrolment{}
		}
		e.of[m] = fabric.EnrolGPU(m.Span(), 0)
	}
	return e.of[m]
}

// LetGo implements device.Holder.
func (e *enrolments) LetGo(m *device.Memory) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.close(m)
}

func (e *enrolments) close(m *device.Memory) {
	if within := e.of[m]; within != nil {
		within.Close()
		delete(e.of, m)
		m.Drop(e)
	}
}

func (e *enrolments) end() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ended = true
	for m := range e.of {
		e.close(m)
	}
}
