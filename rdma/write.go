//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"github.com/weft/weft/rdma/internal/packet"
)

const (
	// Once lanes hold this many chunks, each gets only its base window's worth.
	maxSharedChunks = 4096
	maxSpareRecords = 1024
)

// record is part of the stream, kept until the peer has read it.
type record struct {
	kind  packet.Kind
	bytes []byte // with room for the header; in chunk, or else in small
	chunk *chunk
	sent  bool // so the peer may have read part of it, whatever has failed since
	small [slotSize]byte
}

// whole returns the record's bytes, with all the room that there is after them.
func (r *record) whole() []byte {
	if r.chunk != nil {
		return r.bytes
	}
	return r.small[:len(r.bytes)]
}

type outbound struct {
	sendWindow
	records  [maxWindow]*record // by number
	chunks   int
	controls []control // that wait for a slot
}

// control is a numbered record that is no data. It fits inline.
type control struct {
	kind packet.Kind
	body []byte
}

func (o *outbound) at(number uint32) **record { return &o.records[number%maxWindow] }

// tail returns the last record if more data can still join it.
func (o *outbound) tail() *record {
	if r := *o.at(o.next - 1); o.posted != o.next && !r.sent && r.kind == packet.KindData && len(r.bytes) < cap(r.bytes) {
		return r
	}
	return nil
}

func (o *outbound) hasRoom() bool { return o.hasSlot() || o.tail() != nil }

// Write implements stream.Socket.
func (l *lane) Write(first, second []byte) (n int, err error) {
	l.fabric.mu.Lock()
	defer l.fabric.mu.Unlock()
	if r := l.carrier.rail; r != nil && (!l.out.hasSlot() || !r.hasRoom()) {
		r.device().poll() // a caller that only sends would otherwise have to wait for one who polls
	}
	if l.over() {
		return 0, errClosed
	}
	if n = l.enqueue(first, len(second)); n == len(first) {
		n += l.enqueue(second, 0)
	}
	l.transmit()
	return n, nil
}

// enqueue copies as much of data into records as the window holds. More bytes may follow at once.
func (l *lane) enqueue(data []byte, more int) (n int) {
	for n < len(data) {
		r := l.out.tail()
		if r == nil && !l.out.hasSlot() {
			break
		}
		if r == nil {
			// A record that must wait for credit gathers whatever follows it.
			r = l.newRecord(packet.KindData, len(data)-n+more, !before(l.out.next, l.out.limit))
		}
		copied := copy(r.bytes[len(r.bytes):cap(r.bytes)], data[n:])
		r.bytes, n = r.bytes[:len(r.bytes)+copied], n+copied
	}
	return n
}

// newRecord appends an empty record. Without a chunk it is small enough to go inline on any rail.
func (l *lane) newRecord(kind packet.Kind, size int, roomy bool) (r *record) {
	f, small := l.fabric, l.inline()
	if last := len(f.records) - 1; last >= 0 {
		r, f.records = f.records[last], f.records[:last]
	} else {
		r = new(record)
	}
	r.kind, r.sent, r.bytes = kind, false, r.small[:packet.HeaderLength:small]
	if (roomy || packet.HeaderLength+size > small) && (l.out.chunks < baseWindow || f.chunks.taken() < maxSharedChunks) {
		if c, err := f.chunks.take(); err == nil {
			r.chunk, r.bytes, l.out.chunks = c, c.bytes[:packet.HeaderLength], l.out.chunks+1
		}
	}
	*l.out.at(l.out.next) = r
	l.out.next++
	return r
}

func (l *lane) inline() int {
	most := slotSize - packet.SealLength
	for _, r := range l.rails {
		if r.leftOut == nil {
			most = min(most, r.pair.Inline)
		}
	}
	return most
}

// forget frees the records from one number up to another.
func (l *lane) forget(from, to uint32) {
	f := l.fabric
	for number := from; number != to; number++ {
		r := *l.out.at(number)
		if *l.out.at(number) = nil; r.chunk != nil {
			f.chunks.give(r.chunk)
			r.chunk, l.out.chunks = nil, l.out.chunks-1
		}
		if len(f.records) < maxSpareRecords {
			f.records = append(f.records, r)
		}
	}
}

func (l *lane) sendControl(kind packet.Kind, body []byte) {
	l.out.controls = append(l.out.controls, control{kind, body})
	l.transmit()
}
