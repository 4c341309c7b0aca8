package link

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"

	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/message"
	"github.com/weft/weft/wire"
)

// flush is a marker in the order of sends. Once those before it have ended it goes to the
// peer, whose answer shows that it has read them. The send lock guards it.
type flush struct {
	Request
	link   *Link
	serial uint64
	node   chain.Node[flush]
}

var errDropped = errors.New("a shutdown ended an earlier send before it reached the peer")

// Flush waits until all earlier sends are in the peer's memory.
func (l *Link) Flush(ctx context.Context) error {
	l.out.mu.Lock()
	if l.out.phase == ended || l.out.flushReleased == l.out.serial {
		defer l.out.mu.Unlock()
		return l.flushResult(l.out.serial)
	}
	f := &flush{link: l, serial: l.out.serial}
	f.progress, f.op = l.progress, f
	l.out.flushes.Push(&f.node, f)
	l.passMarkers()
	l.unlockOut()

	l.actor.Tell(message.Flush{Serial: f.serial})
	goruntime.Gosched() // the actor is queued behind this goroutine
	_, err := f.await(ctx)
	return err
}

func (f *flush) cancel(cause error) {
	f.link.out.mu.Lock()
	defer f.link.out.mu.Unlock()
	if f.node.Linked() {
		f.link.out.flushes.Remove(&f.node)
		f.finish(cause)
	}
}

// passMarkers acts on the markers that no send stands before any more. It runs under the send lock.
func (l *Link) passMarkers() {
	out := &l.out
	oldest, ready := out.pending.Front(), out.flushSent
	for f := out.flushes.Front(); f != nil && (oldest == nil || f.serial < oldest.serial); f = f.node.Next() {
		ready = max(ready, f.serial)
	}
	if ready > out.flushSent {
		out.flushSent = ready
		l.signal(wire.KindFlush, ready)
	}
	if oldest == nil && out.phase == draining {
		out.phase = drained
		l.tell(message.Drained{})
	}
}

func (l *Link) onFlushed(signal wire.Signal) error {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	if signal.ID <= l.out.flushHeard || signal.ID > l.out.flushSent {
		return fmt.Errorf("it answered flush %d out of turn", signal.ID)
	}
	l.out.flushHeard = signal.ID
	l.tell(message.Heard{Signal: signal})
	return nil
}

// ReleaseFlushes ends the flushes that cover the sends up to serial. It is the actor's to call.
func (l *Link) ReleaseFlushes(serial uint64) {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	l.releaseFlushes(serial)
}

func (l *Link) releaseFlushes(serial uint64) {
	l.out.flushReleased = serial
	for f := l.out.flushes.Front(); f != nil && f.serial <= serial; f = l.out.flushes.Front() {
		l.out.flushes.Remove(&f.node)
		f.finish(l.flushResult(f.serial))
	}
}

func (l *Link) flushResult(serial uint64) error {
	switch {
	case l.out.phase == ended && !l.outcome.orderly:
		return l.outcome.err
	case l.out.firstDropped != 0 && l.out.firstDropped <= serial:
		return l.fault(fault.ErrClosed, errDropped)
	}
	return nil
}
