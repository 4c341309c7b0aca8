//go:build linux && (amd64 || arm64) && !weft_portable

package shm

import (
	"github.com/weft/weft/internal/cache"
	"github.com/weft/weft/wire"
)

const (
	// In pauses: one to three microseconds, by the processor.
	spins = 48
	// A reader that follows a stream too closely takes each line from under its writer, who then
	// waits for it. So one that has caught up stays away for this many pauses.
	headStart = 32
	// Traffic counts as a stream once the reader has caught up so often with nothing written in between.
	streamAfter = 3

	// A look for a reply that cannot be there yet only takes its line from the peer, who must get it back to write.
	// So a reader whose first look has been in vain so often in a row stays away for a few pauses,
	// but for one look in each recheckAfter.
	tooEarlyAfter = 8
	replyDelay    = 2
	recheckAfter  = 64
)

// habit is what the lane's traffic has lately been like. The baton guards it.
type habit struct {
	read, answered uint64 // the reader's and the writer's position at the last wait
	unanswered     uint64 // waits since the writer last moved
	early          uint64 // first looks after a write, in a row, that were in vain or put off
}

// NextSoon implements transport.Spinner.
func (l *lane) NextSoon() ([]byte, int, error) {
	h := &l.habit
	putOff := h.early >= tooEarlyAfter && h.early%recheckAfter != 0 && l.roughPosition() != h.answered
	if putOff {
		cache.Pause(replyDelay)
	}
	frame, bulk, err := l.Next()
	switch {
	case frame == nil && err == nil:
		return l.await()
	case putOff:
		h.answered = l.roughPosition()
		h.early++
	default:
		h.early = 0
	}
	return frame, bulk, err
}

// await follows a look in vain. Unless it reads a stream, it expects that the frame will be
// answered as the last one was, and has the answer's lines travel to this core meanwhile.
func (l *lane) await() ([]byte, int, error) {
	r, h, written := &l.reader, &l.habit, l.roughPosition()
	if written != h.answered {
		h.unanswered = 0
		h.early++
	} else if r.position != h.read {
		h.unanswered++
	}
	streaming := h.unanswered >= streamAfter
	if streaming {
		cache.Pause(headStart)
	} else if size := written - h.answered; size <= recordSize(wire.MaxFrame) {
		for at := uint64(line); at < size; at += line {
			l.writer.claim(written + at)
		}
	}
	h.read, h.answered = r.position, written

	header, want := r.header(r.position), stamp(r.position)
	for range spins {
		if header.Load()>>32 == want {
			if !streaming {
				l.writer.claim(written) // only now, since the peer will soon poll that line
			}
			break
		}
		cache.Pause(1)
	}
	return r.Next()
}

// roughPosition is read without the send lock, so it serves only as a hint.
//
//go:norace
func (w *writer) roughPosition() uint64 { return w.position }

func (c *channel) claim(position uint64) { cache.Claim(&c.ring[position%ringSize]) }
