//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"time"

	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/rdma/internal/packet"
	"github.com/weft/weft/rdma/internal/verbs"
)

// A sender that keeps its receiver busy may write small records straight into a ring, which spares
// the receiver a completion and a receive buffer for each. But a write wakes nobody. So a receiver
// that is about to sleep says that it has left the ring, and the sender's answer wakes it for
// whatever was written meanwhile.
const (
	slotSize = 256
	// So many small records without a sleep make a sender busy.
	busyStreak = 32
	maxRings   = 32
	// A sender may be frozen, so the ring is looked at this often until it has answered.
	ringCheck = 10 * time.Millisecond
)

// ring has a slot for each record of the widest window. It has a key of its own, so that no other peer can write there.
type ring struct {
	slots   []byte
	mr      *verbs.MR
	scratch [slotSize]byte
}

func (r *ring) address() uint64 { return uint64(memory.Address(r.slots)) }

// polls reports whether a receiver looks at its ring in this turn.
func polls(turn uint8) bool { return turn%2 == 1 }

// slotFor returns where in the peer's ring a record may be written, if it may.
func (l *lane) slotFor(r *record, number uint32) (address uint64, ok bool) {
	c, sealed := &l.carrier, len(r.bytes)+packet.SealLength
	ok = polls(c.peerRing.Turn) && c.rail != nil && sealed <= slotSize && (r.chunk != nil || sealed <= c.rail.pair.Inline)
	return c.peerRing.RingAddress + uint64(number%maxWindow)*slotSize, ok
}

// lookInRing makes the next record present, if it is there.
func (l *lane) lookInRing() bool {
	ring := l.carrier.ring
	slot := ring.slots[l.in.next%maxWindow*slotSize:][:slotSize]
	record := packet.Unseal(slot, l.in.next, ring.scratch[:])
	if record == nil {
		return false
	}
	transport.HasRead()
	slot[0] = 0 // its number will come round again
	header, body, err := packet.ParseRecord(record)
	if err != nil || !header.Kind.Numbered() {
		l.fail(errOverrun)
		return false
	}
	l.in.present = arrival{Header: header, body: body, carrier: l.carrier.index}
	return true
}

func (l *lane) countTowardsRing(length int) {
	f, c := l.fabric, &l.carrier
	if polls(c.turn) || c.rail == nil || packet.HeaderLength+length+packet.SealLength > slotSize {
		return
	}
	switch c.streak++; {
	case c.streak < busyStreak:
	case c.ring != nil && c.obeyed == c.turn:
		c.turn, c.news = c.turn+1, true
	case c.ring == nil && !c.makingRing && f.rings < maxRings && !l.closed:
		c.makingRing, f.rings = true, f.rings+1
		rail := c.rail
		l.background.Go(func() { l.makeRing(rail) })
	}
}

func (l *lane) makeRing(on *rail) {
	made := &ring{slots: make([]byte, maxWindow*slotSize)}
	var err error
	made.mr, err = on.device().Register(made.slots, verbs.LocalWrite|verbs.RemoteWrite)
	l.fabric.mu.Lock()
	defer l.fabric.mu.Unlock()
	switch c := &l.carrier; {
	case err != nil: // and it is not tried again on this carrier
		l.fabric.rings--
		l.fellBack("a ring for small messages", explainPinning(err))
	case c.rail != on || l.closed:
		l.fabric.rings--
		made.mr.Close()
	default:
		c.ring, c.makingRing = made, false
		l.tendLater()
	}
}

// leaveRing comes before a sleep.
func (l *lane) leaveRing() {
	c := &l.carrier
	if c.streak = 0; polls(c.turn) {
		c.turn, c.news = c.turn+1, true
		l.transmit()
	}
	if c.obeyed != c.turn {
		l.checkLater()
	}
}

// freeRing is for a ring that nothing is written to any more, or only by a queue pair that is given up.
func (l *lane) freeRing() {
	if ring := l.carrier.ring; ring != nil {
		l.carrier.ring, l.fabric.rings = nil, l.fabric.rings-1
		l.background.Go(ring.mr.Close)
	}
}
