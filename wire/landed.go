package wire

const (
	landedLength = 18
	flagFinal    = 1
	flagFirst    = 2
)

// Landed says how many counted fragments have arrived whole on a lane. The first lane is number 0.
type Landed struct {
	Final       bool // the lane is closed: later fragments must be sent again
	First       bool // the peer has yet to say so too
	Lane, Count uint64
}

// Append appends the frame.
func (f Landed) Append(b []byte) []byte {
	return appendWords(append(b, byte(KindLanded), flagIf(f.Final, flagFinal)|flagIf(f.First, flagFirst)), f.Lane, f.Count)
}

// ParseLanded reads what Append wrote.
func ParseLanded(frame []byte) (Landed, error) {
	if len(frame) != landedLength {
		return Landed{}, badLength("acknowledgement", frame)
	}
	flags := frame[1]
	return Landed{flags&flagFinal != 0, flags&flagFirst != 0, le.Uint64(frame[2:]), le.Uint64(frame[10:])}, nil
}
