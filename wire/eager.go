package wire

// EagerHead is the length of an [Eager] frame, less its payload.
const EagerHead = 12

// Eager is a whole message: its payload follows in the same frame.
type Eager struct {
	Space Space
	Tag   uint64
}

// Append appends the frame, less its payload.
func (f Eager) Append(b []byte) []byte { return append(b, f.Put(new([EagerHead]byte))...) }

// Put is Append for where every nanosecond counts.
func (f Eager) Put(b *[EagerHead]byte) []byte {
	le.PutUint32(b[:], uint32(KindEager)|uint32(f.Space)<<16)
	le.PutUint64(b[4:], f.Tag)
	return b[:]
}

// ParseEager reads what Append wrote, and returns the payload after it.
func ParseEager(frame []byte) (Eager, []byte, error) {
	if len(frame) < EagerHead || len(frame) > EagerHead+MaxInline {
		return Eager{}, nil, badLength("eager message", frame)
	}
	return PeekEager(frame), frame[EagerHead:], nil
}

// IsEager reports whether a frame is one that ParseEager would accept.
func IsEager(frame []byte) bool {
	return uint(len(frame)-EagerHead) <= MaxInline && Kind(frame[0]) == KindEager
}

// PeekEager reads the head of such a frame.
func PeekEager(frame []byte) Eager { return Eager{Space(le.Uint16(frame[2:])), le.Uint64(frame[4:])} }
