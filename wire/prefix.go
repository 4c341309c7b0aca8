package wire

import "fmt"

// PrefixLength is the length of a Prefix.
const PrefixLength = 8

// Prefix precedes each frame on a byte stream, which has no boundaries of its own.
type Prefix struct {
	Frame int // the frame's length
	Bulk  int // the number of bulk bytes after the frame
}

// Append appends the prefix.
func (p Prefix) Append(b []byte) []byte {
	return le.AppendUint64(b, uint64(p.Frame)|uint64(p.Bulk)<<32)
}

// ParsePrefix reads the first PrefixLength bytes of b, which must hold them.
func ParsePrefix(b []byte) (Prefix, error) {
	frame, bulk := le.Uint32(b), le.Uint32(b[4:])
	if frame == 0 || frame > MaxFrame || bulk > MaxBulk {
		return Prefix{}, fmt.Errorf("%w: it claims %d bytes, and %d of bulk", ErrMalformed, frame, bulk)
	}
	return Prefix{int(frame), int(bulk)}, nil
}
