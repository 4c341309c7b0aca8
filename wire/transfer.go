package wire

const (
	clearLength = 17
	dataHead    = 18
	flagCounted = 1
)

// Clear asks for the first Length bytes of an announced message, as Data frames.
type Clear struct{ ID, Length uint64 }

// Append appends the frame.
func (f Clear) Append(b []byte) []byte {
	return appendWords(append(b, byte(KindClear)), f.ID, f.Length)
}

// ParseClear reads what Append wrote.
func ParseClear(frame []byte) (Clear, error) {
	if len(frame) != clearLength {
		return Clear{}, badLength("clearance", frame)
	}
	return Clear{le.Uint64(frame[1:]), le.Uint64(frame[9:])}, nil
}

// Data is a fragment: the rest of the frame, then its bulk bytes. It belongs to the sender's
// message ID or, as KindReply, to the receiver's Get.
type Data struct {
	Kind       Kind
	Counted    bool // Landed must acknowledge it
	ID, Offset uint64
}

// Append appends the frame, less its payload.
func (f Data) Append(b []byte) []byte {
	return appendWords(append(b, byte(f.Kind), flagIf(f.Counted, flagCounted)), f.ID, f.Offset)
}

// ParseData reads what Append wrote, and returns the payload after it.
func ParseData(frame []byte) (Data, []byte, error) {
	if len(frame) < dataHead {
		return Data{}, nil, badLength("fragment", frame)
	}
	return Data{Kind(frame[0]), frame[1]&flagCounted != 0, le.Uint64(frame[2:]), le.Uint64(frame[10:])}, frame[dataHead:], nil
}
