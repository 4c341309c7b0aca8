package stream

import (
	"bytes"
	"time"

	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

const (
	// Frames this close together, with nothing heard between them, form a burst.
	burstGap = 5 * time.Microsecond
	// Holding a frame wakes the progress loop, which costs more than these few writes.
	unheldFrames = 3
	// So much is worth a write of its own.
	pushAt = bufferSize - 2*wire.MaxFrame
)

var epoch = time.Now()

type writer struct {
	out      window
	bulk     []byte // leaves after out
	borrowed bool   // bulk is still its lender's
	broken   bool

	gathers  bool
	burst    int
	lastSend time.Duration
}

// Send implements transport.Lane.
func (l *Lane) Send(head, body []byte, more bool) transport.Outcome {
	holding := l.out.len() > 0
	if !l.queue(head, body, 0) {
		return transport.Full
	}
	if l.out.len() < pushAt && (more || holding || l.inBurst()) {
		return transport.Held
	}
	pushed := l.Push()
	if l.gathers {
		l.lastSend = time.Since(epoch)
	}
	if pushed {
		return transport.Sent
	}
	return transport.Held
}

func (l *Lane) inBurst() bool {
	if !l.gathers {
		return false
	}
	if l.heard.Load() {
		l.heard.Store(false)
		l.burst = 0
	} else if time.Since(epoch)-l.lastSend > burstGap {
		l.burst = 0
	}
	l.burst++
	return l.burst > unheldFrames
}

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
		if l.gathers && l.burst > unheldFrames {
			l.lastSend = time.Since(epoch) // the sender may have waited for this write
		}
		return true
	}
	l.out.from += min(n, held)
	l.bulk = l.bulk[max(n-held, 0):]
	return false
}

func (l *Lane) discardWrites() { l.out.from, l.bulk = l.out.to, nil }
