//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"errors"

	"github.com/weft/weft/rdma/internal/packet"
)

var errFalseAck = errors.New("it broke the protocol: it acknowledged records that were never sent")

func (l *lane) noteDue() bool {
	c, in := &l.carrier, &l.in
	asked := in.asked && !before(in.next, in.askedAt)
	return (c.news || c.inquiring || asked || in.pressing() || c.notes.owes()) && c.notes.maySend()
}

// note completes a note, and adds it to the next post.
func (l *lane) note(note packet.Note) {
	c := &l.carrier
	if note.Turn, note.Heard = c.turn, c.peerRing.Turn; c.ring != nil {
		note.RingKey, note.RingAddress = c.ring.mr.RKey, c.ring.address()
	}
	record := c.lastNote[:]
	l.stamp(record, packet.KindNote, l.out.next, false)
	note.Put(record[packet.HeaderLength:])
	l.in.asked = l.in.asked && before(l.in.next, l.in.askedAt)
	c.news, c.inquiring, c.notes.sent = false, false, c.notes.sent+1
	l.carry(record, nil, 0)
}

// hearNote takes a note on the present carrier.
func (l *lane) hearNote(header *packet.Header, note packet.Note) {
	c := &l.carrier
	if c.notes.heard++; note.Resume && !c.resumed {
		l.resume(header)
	}
	l.hear(header)
	if note.Answer {
		l.in.asked, l.in.askedAt = true, header.Number
	}
	// A peer that has left its ring waits to hear that nothing more is written there.
	c.news = c.news || note.Turn != c.peerRing.Turn && !polls(note.Turn)
	c.peerRing, c.obeyed = note, note.Heard
	l.wake()
}

// hear takes the counters that every header has.
func (l *lane) hear(header *packet.Header) {
	from := l.out.acked
	if !l.out.hear(header.Acked, header.Limit) {
		l.fail(errFalseAck)
	}
	l.forget(from, l.out.acked)
	l.carrier.notes.hear(header.Notes)
	if l.out.spare() {
		l.tendLater()
	}
}

// widen lends a busy sender more of the device's receive buffers, if there are any to spare.
func (l *lane) widen() {
	in, r := &l.in, l.carrier.rail
	if wider := in.wider(); wider > in.width && (r == nil || r.device().receives.borrow(int(wider-in.width))) {
		in.width = wider
	}
}

func (l *lane) narrow() {
	if r := l.carrier.rail; r != nil {
		r.device().receives.borrowed -= int(l.in.width - baseWindow)
	}
	l.in.width = baseWindow
}
