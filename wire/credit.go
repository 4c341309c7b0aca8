package wire

const (
	creditLength = 12
	flagTight    = 1

	// Overhead is the credit that a message costs beside its payload: about what the
	// receiver spends on keeping it.
	Overhead = 320
	// InitialCredit is what a sender may spend in a space before it has heard anything.
	InitialCredit = 64 << 10
)

// Credit lets the peer spend Bytes more in a space.
type Credit struct {
	Space Space
	Tight bool // memory is short: announce messages and keep their payloads
	Bytes uint64
}

// Append appends the frame.
func (f Credit) Append(b []byte) []byte {
	return le.AppendUint64(appendRoute(b, KindCredit, flagIf(f.Tight, flagTight), f.Space), f.Bytes)
}

// ParseCredit reads what Append wrote.
func ParseCredit(frame []byte) (Credit, error) {
	if len(frame) != creditLength {
		return Credit{}, badLength("credit", frame)
	}
	return Credit{Space(le.Uint16(frame[2:])), frame[1]&flagTight != 0, le.Uint64(frame[4:])}, nil
}

// Waive gives back credit that an idle sender no longer needs.
type Waive struct {
	Space Space
	Bytes uint64
}

// Append appends the frame.
func (f Waive) Append(b []byte) []byte {
	return le.AppendUint64(appendRoute(b, KindWaive, 0, f.Space), f.Bytes)
}

// ParseWaive reads what Append wrote.
func ParseWaive(frame []byte) (Waive, error) {
	if len(frame) != creditLength {
		return Waive{}, badLength("waiver", frame)
	}
	return Waive{Space(le.Uint16(frame[2:])), le.Uint64(frame[4:])}, nil
}
