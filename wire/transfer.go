package wire

const transferHead = 17

// Clear asks for the first Length bytes of an announced message, as Data frames.
type Clear struct{ ID, Length uint64 }

// Append appends the frame.
func (f Clear) Append(b []byte) []byte {
	return le.AppendUint64(le.AppendUint64(append(b, byte(KindClear)), f.ID), f.Length)
}

// ParseClear reads what Append wrote.
func ParseClear(frame []byte) (Clear, error) {
	if len(frame) != transferHead {
		return Clear{}, badLength("clearance", frame)
	}
	return Clear{le.Uint64(frame[1:]), le.Uint64(frame[9:])}, nil
}

// Data is a fragment of a cleared message: the rest of the frame, then its bulk bytes.
type Data struct{ ID, Offset uint64 }

// Append appends the frame, less its payload.
func (f Data) Append(b []byte) []byte {
	return le.AppendUint64(le.AppendUint64(append(b, byte(KindData)), f.ID), f.Offset)
}

// ParseData reads what Append wrote, and returns the payload after it.
func ParseData(frame []byte) (Data, []byte, error) {
	if len(frame) < transferHead {
		return Data{}, nil, badLength("fragment", frame)
	}
	return Data{le.Uint64(frame[1:]), le.Uint64(frame[9:])}, frame[transferHead:], nil
}
