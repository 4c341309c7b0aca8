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
)

// habit is what the lane's traffic has lately been like. The baton guards it.
type habit struct {
	read, answered uint64 // the reader's and the writer's position at the last wait
	unanswered     uint64 // waits since the writer last moved
}

// NextSoon implements transport.Spinner. Unless it reads a stream, it expects that the frame will be
// answered as the last one was, and has the answer's lines travel to this core meanwhile.
func (l *lane) NextSoon() ([]byte, int, error) {
	r, h, written := &l.reader, &l.habit, l.roughPosition()
	if written != h.answered {
		h.unanswered = 0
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
