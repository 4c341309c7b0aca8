//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/rdma/internal/packet"
	"github.com/weft/weft/rdma/internal/verbs"
)

// transmit posts the records that credit allows and a note if one is due, in one call.
func (l *lane) transmit() {
	c, out := &l.carrier, &l.out
	if !c.resumed || !l.carries() {
		return
	}
	for ; len(out.controls) > 0 && out.hasSlot(); out.controls = out.controls[1:] {
		r := l.newRecord(out.controls[0].kind, len(out.controls[0].body), false)
		r.bytes = append(r.bytes, out.controls[0].body...)
	}
	for out.mayPost() && c.hasRoom() {
		r := *out.at(out.posted)
		r.sent = true
		l.stamp(r.bytes, r.kind, out.posted, r.chunk != nil)
		if slot, ok := l.slotFor(r, out.posted); ok {
			l.carry(packet.Seal(r.whole()), r.chunk, slot)
		} else {
			l.carry(r.bytes, r.chunk, 0)
		}
		if out.posted++; r.kind == packet.KindWaive {
			out.waive()
		}
	}
	if l.noteDue() && c.hasRoom() {
		l.note(packet.Note{Answer: c.inquiring})
	}
	l.post()
}

// stamp fills in a record's header, which also tells all that a plain note would.
func (l *lane) stamp(record []byte, kind packet.Kind, number uint32, holding bool) {
	in, notes := &l.in, &l.carrier.notes
	if in.pressing() {
		l.widen()
	}
	in.told, in.holding, notes.told = in.next, false, notes.heard
	(&packet.Header{
		Kind: kind, Holding: holding, Notes: notes.heard, Length: uint16(len(record) - packet.HeaderLength),
		Number: number, Acked: in.next, Limit: in.next + in.width,
	}).Put(record)
}

// carry adds a record to the next post: a write if it has a slot in the peer's ring, and otherwise a send.
func (l *lane) carry(record []byte, in *chunk, slot uint64) {
	f, r := l.fabric, l.carrier.rail
	if r == nil {
		l.tether.send(record)
		return
	}
	request := verbs.Request{Op: verbs.Send, Address: memory.Address(record), Length: uint32(len(record))}
	if slot != 0 {
		request.Op, request.Remote, request.RKey = verbs.Write, slot, l.carrier.peerRing.RingKey
	}
	if int(request.Length) <= r.pair.Inline {
		request.Flags = verbs.Inline
	} else {
		request.LKey = in.key(r.device())
	}
	r.number(&request)
	if f.batch = append(f.batch, request); len(f.batch) == verbs.MaxBatch {
		l.post()
	}
}

// post gives the device what carry has gathered.
func (l *lane) post() {
	if f := l.fabric; len(f.batch) > 0 {
		transport.Writing()
		batch := f.batch
		f.batch = f.batch[:0]
		l.carrier.rail.pair.post(batch)
	}
}
