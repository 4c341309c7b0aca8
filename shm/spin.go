//go:build linux && (amd64 || arm64) && !weft_portable

package shm

import (
	"github.com/weft/weft/internal/cache"
	"github.com/weft/weft/wire"
)

const (
	// About a microsecond, in pauses.
	spins = 48
	// A reader that follows a stream too closely takes each line from under its writer, who then
	// waits for it. So one that has caught up stays away for this many pauses.
	headStart = 32
	// Traffic counts as a stream if so many bytes came for each that left.
	streamRatio = 16
)

// habit is what the lane's traffic has lately been like. The baton guards it.
type habit struct {
	read, written uint64 // the positions when it was last judged
	streaming     bool
	answered      uint64 // the writer's position at the last wait
}

// NextSoon implements transport.Spinner. Unless it reads a stream, it expects that the frame will be
// answered as the last one was, and has the answer's lines travel to this core meanwhile.
func (l *lane) NextSoon() ([]byte, int, error) {
	r, h, written := &l.reader, &l.habit, l.writer.roughPosition()
	if read := r.position - h.read; read >= streamRatio*line {
		h.read, h.written, h.streaming = r.position, written, written-h.written <= read/streamRatio
	}
	if h.streaming {
		cache.Pause(headStart)
	} else if size := written - h.answered; size <= recordSize(wire.MaxFrame) {
		for at := uint64(line); at < size; at += line {
			l.writer.claim(written + at)
		}
	}
	h.answered = written

	header, want := r.header(r.position), stamp(r.position)
	for range spins {
		if header.Load()>>32 == want {
			if !h.streaming {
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
