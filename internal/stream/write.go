package stream

import (
	"bytes"
	"time"

	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

const (
	// So much is worth a write of its own.
	pushAt = bufferSize - 2*wire.MaxFrame
)

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

type writer struct {
	out      window
	bulk     []byte // leaves after out
	borrowed bool   // bulk is still its lender's
	broken   bool

	gathers bool
	burst   burst
}

// Send implements transport.Lane.
func (l *Lane) Send(head, body []byte, more bool) transport.Outcome {
	holding := l.out.len() > 0
	if !l.queue(head, body, 0) {
		return transport.Full
	}
	if l.out.len() < pushAt && (more || l.gathers && l.burst.holds(now(), holding, l.takeHeard())) {
		return transport.Held
	}
	if l.Push() {
		return transport.Sent
	}
	return transport.Held
}

func (l *Lane) takeHeard() bool { return l.heard.Load() && l.heard.Swap(false) }

// Lend implements transport.Lane.
func (l *Lane) Lend(frame, bulk []byte) bool {
	if !l.queue(frame, nil, len(bulk)) {
		return false
	}
	l.bulk, l.borrowed = bulk, true
	l.Push()
	return true
}

func (l *Lane) queue(head, body []byte, bulk int) bool {
	prefix := wire.Prefix{Frame: len(head) + len(body), Bulk: bulk}
	size := wire.PrefixLength + prefix.Frame
	if len(l.bulk) > 0 || bufferSize-l.out.len() < size {
		if l.Push(); len(l.bulk) > 0 || bufferSize-l.out.len() < size {
			return false
		}
	}
	l.out.to += len(append(append(prefix.Append(l.out.free(size)[:0]), head...), body...))
	return true
}

// Borrowing implements transport.Lane.
func (l *Lane) Borrowing() bool { return l.borrowed && len(l.bulk) > 0 }

// Reclaim implements transport.Lane.
func (l *Lane) Reclaim() {
	if l.Borrowing() {
		l.bulk, l.borrowed = bytes.Clone(l.bulk), false
	}
}

// Push implements transport.Lane.
func (l *Lane) Push() bool {
	held := l.out.len()
	if held+len(l.bulk) == 0 {
		return true
	}
	n, err := 0, error(nil)
	if !l.broken {
		n, err = l.socket.Write(l.out.waiting(), l.bulk)
	}
	if l.broken = l.broken || err != nil; l.broken || n == held+len(l.bulk) {
		l.discardWrites()
		l.out.releaseIfEmpty() // a lane that only writes is not armed again
		if l.gathers {
			l.burst.written(now())
		}
		return true
	}
	l.out.from += min(n, held)
	l.bulk = l.bulk[max(n-held, 0):]
	return false
}

func (l *Lane) discardWrites() { l.out.from, l.bulk = l.out.to, nil }
