//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/rdma/internal/packet"
)

// A window from a rail, another from the tether, and the last words that repeat one.
const maxArrivals = 3 * maxWindow

var errOverrun = errors.New("it broke the protocol: it sent more records than it had credit for")

// arrival is a numbered record that waits to be read.
type arrival struct {
	packet.Header
	body    []byte
	carrier int
	buffer  *chunk // nil unless body lies in a receive buffer
}

type inbound struct {
	receiveWindow
	arrivals []arrival // in the order that they came
	first    int       // of those
	present  arrival   // the record with the next number, if it has a kind; its body is what is unread

	holding bool // the sender keeps a chunk until it hears of a record that has been read
	asked   bool // it wants to hear once all before askedAt have been
	askedAt uint32
}

// arrive takes a record from a carrier, and reports whether it keeps its bytes.
func (l *lane) arrive(carrier int, record []byte, buffer *chunk) bool {
	transport.HasRead()
	header, body, err := packet.ParseRecord(record)
	switch {
	case err != nil:
	case carrier < l.carrier.index || header.Kind == packet.KindProbe || l.err != nil || l.closed:
		return false
	case header.Kind == packet.KindNote:
		err = l.arriveNote(carrier, &header, body)
	case len(l.in.arrivals)-l.in.first >= maxArrivals:
		err = errOverrun
	default:
		l.in.arrivals = append(l.in.arrivals, arrival{header, body, carrier, buffer})
		l.wake()
		return true
	}
	if err != nil {
		l.fail(err)
	}
	return false
}

func (l *lane) arriveNote(carrier int, header *packet.Header, body []byte) error {
	note, err := packet.ParseNote(body)
	switch {
	case err != nil:
	case carrier == l.carrier.index:
		l.hearNote(header, note)
	case note.Resume && (l.beckon == nil || l.beckon.carrier < carrier):
		l.beckon = &beckon{carrier, *header, note}
		l.wake()
	}
	return err
}

// Read implements stream.Socket.
func (l *lane) Read(first, second []byte) (n int, err error) {
	if !l.fabric.mu.tryToPoll() {
		return 0, nil
	}
	defer l.fabric.mu.Unlock()
	next := l.in.next
	if n = l.read(first); n == len(first) {
		n += l.read(second)
	}
	if l.in.next != next {
		l.transmit()
	}
	if n > 0 || l.err == nil && !l.tether.ended && !l.mustMove() {
		return n, nil
	}
	return 0, l.recover()
}

func (l *lane) read(dst []byte) (n int) {
	in := &l.in
	for n < len(dst) && l.readable() {
		if in.present.Kind == packet.KindData {
			copied := copy(dst[n:], in.present.body)
			if n, in.present.body = n+copied, in.present.body[copied:]; len(in.present.body) > 0 {
				break
			}
		}
		l.finishRecord()
	}
	return n
}

// readable looks for the next record, and reports whether it is present.
func (l *lane) readable() bool {
	in := &l.in
	for in.present.Kind == 0 && in.first < len(in.arrivals) && !before(in.next, in.arrivals[in.first].Number) {
		oldest := in.takeOldest()
		if oldest.Number == in.next {
			in.present = oldest
		} else {
			l.release(&oldest) // it has come over two carriers
		}
	}
	return in.present.Kind != 0 || l.carrier.ring != nil && l.lookInRing()
}

func (in *inbound) takeOldest() arrival {
	oldest := in.arrivals[in.first]
	if in.first++; in.first == len(in.arrivals) || in.first == maxWindow {
		in.arrivals, in.first = slices.Delete(in.arrivals, 0, in.first), 0
	}
	return oldest
}

func (l *lane) finishRecord() {
	in, record := &l.in, &l.in.present
	if in.next++; record.carrier == l.carrier.index && l.carrier.resumed {
		l.hear(&record.Header)
	}
	switch record.Kind {
	case packet.KindWaive:
		l.narrow()
	case packet.KindPipe:
		l.hearPipe(record.body)
	default:
		l.countTowardsRing(int(record.Length))
	}
	if in.holding = in.holding || record.Holding; in.holding {
		l.tendLater()
	}
	l.release(record)
}

func (l *lane) release(record *arrival) {
	if record.buffer != nil {
		l.rails[record.carrier].device().receives.release(record.buffer)
	}
	*record = arrival{}
}

func (l *lane) dropArrivals() {
	for in := &l.in; in.first < len(in.arrivals); {
		oldest := in.takeOldest()
		l.release(&oldest)
	}
	l.release(&l.in.present)
}
