//go:build linux && (amd64 || arm64) && !weft_portable

package shm

import (
	"fmt"

	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

// The reader reports its position once per this many bytes. A writer is refused only when
// far more than that is unread, so it always hears.
const reportEvery = ringSize / 4

// reader is the one reader of a channel.
type reader struct {
	channel
	bell doorbell

	position uint64
	reported uint64
	slots    uint64 // read so far
	bulkLeft []byte // of the present slot
	hungUp   bool
}

// Signalled implements transport.Reader.
func (r *reader) Signalled() { r.hungUp = r.hungUp || !r.bell.answer() }

// Next implements transport.Reader.
func (r *reader) Next() ([]byte, int, error) {
	if r.position-r.reported >= reportEvery {
		r.reported = r.position
		r.read.Store(r.position)
		r.bell.ringIf(&r.writerArmed)
	}
	header := r.header(r.position).Load() // once: the peer may rewrite it
	if header>>32 != stamp(r.position) {
		if r.hungUp {
			return nil, 0, transport.ErrHangUp
		}
		return nil, 0, nil
	}
	at := r.position % ringSize
	length, bulk := int(header&(1<<lengthBits-1)), int(uint32(header)>>lengthBits)
	if length == 0 && at > 0 {
		r.position += ringSize - at
		return r.Next()
	}
	if length == 0 || length > wire.MaxFrame || at+recordSize(length) > ringSize || bulk > slotSize {
		return nil, 0, fmt.Errorf("%w: a ring record claims %d bytes, and %d of bulk", wire.ErrMalformed, length, bulk)
	}
	r.position += recordSize(length)
	if bulk > 0 {
		r.bulkLeft = r.bulk[r.slots%slotCount][:bulk]
	}
	return r.ring[at+headerSize:][:length], bulk, nil
}

// ReadBulk implements transport.Reader.
func (r *reader) ReadBulk(dst []byte) (int, error) {
	n := copy(dst, r.bulkLeft)
	if r.bulkLeft = r.bulkLeft[n:]; len(r.bulkLeft) == 0 {
		r.slots++
		r.slotsRead.Store(r.slots)
		r.bell.ringIf(&r.writerArmed)
	}
	return n, nil
}

// arm reports whether there is nothing to read.
func (r *reader) arm() bool {
	r.readerArmed.Store(1)
	return r.header(r.position).Load()>>32 != stamp(r.position) && len(r.bulkLeft) == 0 && !r.hungUp
}
