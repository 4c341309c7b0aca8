package link

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

// The sender's half of a rendezvous. It announces a message, and the receiver answers once it
// is matched: with Taken after pulling it, or with Clear to have it sent in fragments.

// Pieces of a buffer that are smaller than this are gathered rather than lent one by one.
const minLoan = wire.MaxInline / 2

var errPeerShutDown = errors.New("the peer has shut down")

// announce reports whether the lane had room.
func (s *send) announce() bool {
	l := s.flow.link
	frame := wire.Announce{
		Space: s.flow.number, Attended: s.attended, Tag: s.status.Tag, ID: s.serial, Length: uint64(s.status.Len),
	}.Append(l.out.head[:0])
	if flat, ok := s.data.Flat(); ok && l.puller != nil {
		s.exposure, frame = l.puller.Expose(flat, frame)
	}
	if l.lane.Send(frame, nil, true) == transport.Full {
		s.revoke()
		return false
	}
	s.flow.backlog.Remove(&s.stageNode)
	if l.out.announced == nil {
		l.out.announced = map[uint64]*send{}
	}
	s.stage, l.out.announced[s.serial] = announced, s
	return true
}

func (s *send) revoke() {
	if s.exposure != nil {
		s.exposure.Revoke()
		s.exposure = nil
	}
}

// answered returns the send that an answer is about, or nil if it has been withdrawn.
func (l *Link) answered(id uint64) (*send, error) {
	s := l.out.announced[id]
	if id > l.out.serial || s != nil && s.stage != announced {
		return nil, fmt.Errorf("it answered message %d out of turn", id)
	}
	return s, nil
}

func (l *Link) onClear(frame []byte) error {
	clearance, err := wire.ParseClear(frame)
	if err != nil {
		return err
	}
	l.out.mu.Lock()
	defer l.unlockInPoll()
	s, err := l.answered(clearance.ID)
	if s == nil {
		return err
	}
	if clearance.Length == 0 || clearance.Length > uint64(s.status.Len) {
		return fmt.Errorf("it asked for %d bytes of a message of %d", clearance.Length, s.status.Len)
	}
	s.stage, s.sent, s.want = cleared, 0, int(clearance.Length)
	l.out.streams.Push(&s.stageNode, s)
	l.out.stirred = true
	return nil
}

func (l *Link) onAnswer(signal wire.Signal) error {
	l.out.mu.Lock()
	defer l.unlockInPoll()
	s, err := l.answered(signal.ID)
	switch {
	case s == nil:
	case signal.Kind == wire.KindTaken:
		s.end(nil)
	default:
		s.drop(l.fault(fault.ErrClosed, errPeerShutDown))
	}
	return err
}

// sendFragments sends about budget bytes of the cleared messages, a fragment of each in turn,
// and reports whether the lane has room left.
func (l *Link) sendFragments(budget int) (work int, room bool) {
	streams := &l.out.streams
	for s := streams.Front(); s != nil && budget > 0; s = streams.Front() {
		n := s.sendFragment()
		if n == 0 {
			return work, false
		}
		work, budget, s.sent = work+1, budget-n, s.sent+n
		streams.Remove(&s.stageNode)
		if s.sent < s.want {
			streams.Push(&s.stageNode, s)
		} else {
			l.out.lent = s
		}
		if l.endLoan(); l.out.lent != nil {
			return work, false
		}
	}
	return work, true
}

// sendFragment returns how many bytes the lane took.
func (s *send) sendFragment() int {
	l, left := s.flow.link, s.want-s.sent
	if l.endLoan(); l.out.lent != nil {
		return 0
	}
	head := wire.Data{ID: s.serial, Offset: uint64(s.sent)}.Append(l.out.head[:0])
	run := s.data.Run(s.sent)
	if n := min(len(run), left, l.traits.Fragment); n >= minLoan {
		if l.lane.Lend(head, run[:n]) {
			return n
		}
	} else if n = min(left, wire.MaxInline); l.sendGathered(head, s.data, s.sent, n) {
		return n
	}
	return 0
}

// endLoan ends the send whose last fragment the lane no longer needs.
func (l *Link) endLoan() {
	if l.out.lent != nil && !l.lane.Borrowing() {
		l.out.lent.end(nil)
	}
}
