package wire

const eagerHead = 12

// Eager is a whole message: its payload follows in the same frame.
type Eager struct {
	Space Space
	Tag   uint64
}

// Append appends the frame, less its payload.
func (f Eager) Append(b []byte) []byte {
	return le.AppendUint64(appendRoute(b, KindEager, 0, f.Space), f.Tag)
}

// ParseEager reads what Append wrote, and returns the payload after it.
func ParseEager(frame []byte) (Eager, []byte, error) {
	if len(frame) < eagerHead || len(frame) > eagerHead+MaxInline {
		return Eager{}, nil, badLength("eager message", frame)
	}
	return Eager{Space(le.Uint16(frame[2:])), le.Uint64(frame[4:])}, frame[eagerHead:], nil
}
