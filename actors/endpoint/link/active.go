package link

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/internal/buffer"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/wire"
)

// An active message is a message in a space of its own, whose tag holds the handler's id and the
// header's length. A small one is its header and payload in a row. A large one waits to be
// matched, and its header travels in the announcement.
const (
	idShift   = 32
	apartFlag = 1 << 31
)

// SendActive sends an active message, and returns once its buffers may be reused.
func (l *Link) SendActive(ctx context.Context, id uint32, header, data []byte) error {
	if len(header) > wire.MaxHeader {
		return l.headerTooLarge(header)
	}
	f, tag := l.builtinFlow(wire.ActiveSpace), activeTag(id, header)
	switch {
	case len(header)+len(data) > wire.MaxInline:
		if err := ctx.Err(); err != nil {
			return fault.NotSent(err)
		}
		options := SendOptions{Synchronous: true, header: header}
		if turn := l.hub.dispatcher.turn.Load(); turn%2 == 1 {
			return f.sendDuringHandler(ctx, turn, tag|apartFlag, data, options)
		}
		l.out.mu.Lock()
		return f.sendAndWait(ctx, tag|apartFlag, buffer.Bytes(data), options)
	case len(header) == 0:
		return f.Send(ctx, tag, data)
	default:
		scratch := borrowScratch()
		defer scratches.Put(scratch)
		return f.Send(ctx, tag, append(append(scratch[:0], header...), data...))
	}
}

// StartActive begins to send an active message.
func (l *Link) StartActive(ctx context.Context, id uint32, header []byte, data buffer.Buffer) *Request {
	f, tag := l.builtinFlow(wire.ActiveSpace), activeTag(id, header)
	switch _, onGPU := data.Span(); {
	case len(header) > wire.MaxHeader:
		return l.request(ctx, nil, 0, l.headerTooLarge(header))
	case len(header)+data.Len() > wire.MaxInline:
		return f.StartSend(ctx, tag|apartFlag, data, SendOptions{Synchronous: true, header: header})
	case onGPU:
		return f.startSend(ctx, tag, header, data, SendOptions{})
	}
	whole := make([]byte, len(header)+data.Len())
	data.Gather(whole[copy(whole, header):], 0)
	return f.StartSend(ctx, tag, buffer.Bytes(whole), SendOptions{})
}

func activeTag(id uint32, header []byte) uint64 { return uint64(id)<<idShift | uint64(len(header)) }

func (l *Link) headerTooLarge(header []byte) error {
	return fault.NotSent(l.fault(fault.ErrTooLarge, fmt.Errorf("its header has %d bytes, and the limit is %d", len(header), wire.MaxHeader)))
}

// A handler that sends a large message waits for the peer's handlers, which may be waiting for it in
// the same way, or be its own. After this long, it leaves a copy behind and goes on.
const (
	maxHandlerWait = 5 * time.Millisecond
	maxDetached    = 64 << 20 // bytes of such copies, beyond which it does wait
)

// sendDuringHandler is sendAndWait for a caller that may be the handler whose turn it is.
func (f *Flow) sendDuringHandler(ctx context.Context, turn, tag uint64, data []byte, options SendOptions) error {
	s, hub := &send{attended: true}, f.link.hub
	s.prepare(f, tag, buffer.Bytes(data), options)
	f.link.out.mu.Lock()
	f.submit(s)
	f.link.unlockOut()
	for ctx.Err() == nil && hub.dispatcher.turn.Load() == turn {
		brief, cancel := context.WithTimeout(ctx, maxHandlerWait)
		finished := hub.progress.Await(brief, &s.done)
		if cancel(); finished {
			break
		}
		if ctx.Err() == nil && hub.dispatcher.turn.Load() == turn && s.detach(data) {
			return nil
		}
	}
	_, err := s.await(ctx)
	return err
}

// detach gives the caller's buffers back while s goes on, unless s is moving or too much is detached.
func (s *send) detach(data []byte) bool {
	l, size := s.flow.link, int64(len(data))
	detached := &l.hub.dispatcher.detached
	unmatched := func() bool { return !s.done.Finished() && s.stage != streaming && l.out.phase != ended }
	l.out.mu.Lock()
	worthwhile := unmatched() && detached.Load() < maxDetached
	l.out.mu.Unlock()
	if !worthwhile {
		return false
	}
	data = bytes.Clone(data)
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	if !unmatched() {
		return false
	}
	s.revoke(s.stage == announced)
	s.data, s.header = buffer.Bytes(data), bytes.Clone(s.header)
	detached.Add(size)
	go func() {
		_, err := s.Wait()
		if detached.Add(-size); errors.Is(err, fault.ErrRejected) {
			l.hub.report(err)
		}
	}()
	return true
}

// Active is an active message, as its handler sees it.
type Active struct {
	From         *Link
	Header, Data []byte
	Borrowed     bool // Data will be used again after the handler
}

// Handler takes the active messages of one id.
type Handler struct {
	Run       func(Active)
	Alignment int // of Data; 0 for none
	// Place, if set, chooses where a large payload lands, or declines it.
	Place func(from *Link, header []byte, size int) (buffer.Buffer, bool)
}

// Handle sets the handler of id, or removes it if nil.
func (h *Hub) Handle(id uint32, handler *Handler) {
	h.progress.Lock()
	defer h.progress.Unlock()
	h.dispatcher.set(id, handler)
	h.dispatcher.start()
}

// HandlerCounts returns how many active messages found no handler, and how many made theirs panic.
func (h *Hub) HandlerCounts() (unhandled, panics uint64) {
	return h.dispatcher.unhandled.Load(), h.dispatcher.panics.Load()
}
