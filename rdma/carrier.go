//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/rdma/internal/packet"
)

// When a carrier fails, each side reads what it had brought, goes on to the next, and says there
// how far it has read. Having heard that, the other sends the rest again. Neither ever goes back,
// so both end up on the same one.

var errPeerMoved = errors.New("the peer has given the rail up")

// carrier is what the stream travels on now.
type carrier struct {
	index   int   // that of its rail; after all of those for the tether
	rail    *rail // nil for the tether
	resumed bool  // the peer has said where to go on
	since   error // the failure of the carrier before

	notes     noteAccount
	news      bool // a note must tell of a turn
	inquiring bool // or ask for an answer
	lastNote  [packet.HeaderLength + packet.NoteLength]byte

	ring         *ring // this side's
	makingRing   bool
	streak       int
	turn, obeyed uint8
	peerRing     packet.Note // the peer's last
}

// beckon is the peer's first note on a carrier that this side has yet to reach.
type beckon struct {
	carrier int
	header  packet.Header
	note    packet.Note
}

func (c *carrier) hasRoom() bool { return c.rail == nil || c.rail.hasRoom() }

func (l *lane) carries() bool {
	if r := l.carrier.rail; r != nil {
		return r.carries()
	}
	return !l.tether.ended
}

// last reports whether the stream has nowhere else to go.
func (l *lane) last() bool {
	for _, r := range l.rails[min(l.carrier.index+1, len(l.rails)):] {
		if r.carries() {
			return false
		}
	}
	return l.carrier.rail == nil || !l.mayTether || l.tether.ended
}

// mustMove reports whether recover has something to do about the carrier.
func (l *lane) mustMove() bool { return (l.beckon != nil || !l.carries()) && !l.tether.awaited }

// over reports whether nothing more will arrive.
func (l *lane) over() bool {
	return l.err != nil || l.tether.hungUp || l.tether.ended && (l.tether.awaited || l.carrier.rail == nil)
}

// recover follows a read that found nothing. It returns the lane's error, if that is the end.
func (l *lane) recover() error {
	if !l.over() && !l.mustMove() {
		return nil
	}
	for _, r := range l.rails {
		r.device().drain()
	}
	switch {
	case l.readable():
	case l.err != nil:
		return l.err
	case l.tether.hungUp:
		return transport.ErrHangUp
	case l.over():
		return l.carrierFailure()
	case l.last():
		l.tether.await() // a peer that has closed its queue pair has said its last words there
	default:
		l.move()
	}
	return nil
}

func (l *lane) carrierFailure() error {
	if r := l.carrier.rail; r != nil {
		return r.blame(cmp.Or(r.pair.err, errPeerMoved))
	}
	return fmt.Errorf("%w; and then over TCP, %w", l.carrier.since, l.tether.err)
}

func (l *lane) move() {
	next, beckon := carrier{index: l.carrier.index + 1, since: l.carrierFailure()}, l.beckon
	if l.beckon = nil; beckon != nil {
		next.index = beckon.carrier
	}
	for ; next.index < len(l.rails) && next.rail == nil; next.index++ {
		if r := l.rails[next.index]; r.carries() && r.promise(restingBuffers) == nil {
			next.rail, next.index = r, next.index-1
		}
	}
	if next.rail == nil && !l.mayTether {
		l.fail(next.since)
		return
	}
	l.leaveCarrier()
	for _, r := range l.rails[l.carrier.index:next.index] {
		r.retire()
		r.doubt(errPeerMoved)
	}
	l.carrier = next
	l.note(packet.Note{Resume: true})
	l.post()
	if beckon != nil && beckon.carrier == next.index {
		l.hearNote(&beckon.header, beckon.note)
	}
	l.proceed()
}

func (l *lane) leaveCarrier() {
	if r := l.carrier.rail; r != nil && l.in.width > baseWindow {
		r.device().receives.replaceOne() // a busy sender may be in the middle of a record
	}
	l.dropArrivals()
	l.narrow()
	l.freeRing()
}

// resume takes the peer's first note on the present carrier.
func (l *lane) resume(header *packet.Header) {
	from := l.out.acked
	if !l.out.rewind(header.Acked, header.Limit) {
		l.fail(errFalseAck)
		return
	}
	l.forget(from, l.out.acked)
	l.carrier.resumed = true
	l.fellBack("an RDMA rail", l.carrier.since)
}
