package remote

import (
	"fmt"
	"time"

	"github.com/weft/weft"
	"github.com/weft/weft/remote/internal/frame"
)

// pressure is what keeps a connection's senders waiting: the node's pace, or an actor's.
type pressure struct {
	accepted, acked int64 // bytes
	node            stall
	held            map[string]*stall // by actor id
	changed         chan struct{}     // nil while nobody waits
}

// stall is the time for which senders have seen no progress.
type stall struct{ since time.Time }

func (s *stall) age(now time.Time) time.Duration {
	if s.since.IsZero() {
		s.since = now
	}
	return now.Sub(s.since)
}

// obstacle returns nil if a message to target may go.
func (p *pressure) obstacle(target string, queueFull bool) *stall {
	if held := p.held[target]; held != nil {
		return held
	}
	if queueFull || p.accepted-p.acked >= frame.Window {
		return &p.node
	}
	return nil
}

// expectsNews reports whether senders wait for the listener's frames, or soon will.
func (p *pressure) expectsNews() bool { return p.accepted-p.acked >= frame.Window/2 || len(p.held) > 0 }

func (p *pressure) changes() <-chan struct{} {
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	return p.changed
}

func (p *pressure) wake() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// moved says that the node has made progress.
func (p *pressure) moved() {
	if !p.node.since.IsZero() {
		p.node = stall{}
		p.wake()
	}
}

// apply takes one of the listener's frames.
func (p *pressure) apply(tag weft.Tag, body []byte) error {
	switch tag {
	case frame.TagAck:
		ack, err := frame.ParseAck(body)
		if err != nil || int64(ack) <= p.acked || int64(ack) > p.accepted {
			return fmt.Errorf("%w: an ack for %d bytes, after one for %d, of %d sent", frame.ErrMalformed, ack, p.acked, p.accepted)
		}
		p.acked = int64(ack)
		p.moved()
	case frame.TagHold:
		if p.held == nil {
			p.held = map[string]*stall{}
		}
		if p.held[string(body)] = new(stall); len(p.held) > frame.MaxHeld {
			return fmt.Errorf("%w: more than %d actors are held back", frame.ErrMalformed, frame.MaxHeld)
		}
		p.wake()
	case frame.TagRelease:
		delete(p.held, string(body))
		p.wake()
	default:
		return fmt.Errorf("%w: the tag %d", frame.ErrMalformed, tag)
	}
	return nil
}
