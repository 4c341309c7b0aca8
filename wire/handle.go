package wire

const (
	reachLength = 17
	handleHead  = 2 + 6*8 + 64

	flagLasting    = 1
	flagDescriptor = 2
)

// Reach asks for the Handle of an announced message, so that one GPU can copy it from the other.
type Reach struct {
	ID      uint64
	Process uint64 // the asker's: a random number
}

// Append appends the frame.
func (f Reach) Append(b []byte) []byte {
	return appendWords(append(b, byte(KindReach)), f.ID, f.Process)
}

// ParseReach reads what Append wrote.
func ParseReach(frame []byte) (Reach, error) {
	if len(frame) != reachLength {
		return Reach{}, badLength("reach", frame)
	}
	return Reach{le.Uint64(frame[1:]), le.Uint64(frame[9:])}, nil
}

// Handle answers a Reach: the message lies at Offset in a GPU's allocation.
type Handle struct {
	Lasting    bool // the allocation may stay open until a Release
	Descriptor bool // the lane has been given one, which belongs to Bytes

	ID         uint64
	Process    uint64
	Allocation uint64 // never used again by that process; within one process, a token for the message
	Base, Size uint64 // of the allocation, in that process
	Offset     uint64
	Bytes      [64]byte // the driver's own handle
	Backend    string   // empty if the receiver must ask for the payload after all
}

// Append appends the frame.
func (f *Handle) Append(b []byte) []byte {
	b = append(b, byte(KindHandle), flagIf(f.Lasting, flagLasting)|flagIf(f.Descriptor, flagDescriptor))
	b = appendWords(b, f.ID, f.Process, f.Allocation, f.Base, f.Size, f.Offset)
	return append(append(b, f.Bytes[:]...), f.Backend...)
}

// ParseHandle reads what Append wrote.
func ParseHandle(frame []byte) (Handle, error) {
	if len(frame) < handleHead || len(frame) > MaxHead {
		return Handle{}, badLength("handle", frame)
	}
	flags := frame[1]
	return Handle{
		Lasting: flags&flagLasting != 0, Descriptor: flags&flagDescriptor != 0,
		ID: le.Uint64(frame[2:]), Process: le.Uint64(frame[10:]), Allocation: le.Uint64(frame[18:]),
		Base: le.Uint64(frame[26:]), Size: le.Uint64(frame[34:]), Offset: le.Uint64(frame[42:]),
		Bytes: [64]byte(frame[50:handleHead]), Backend: string(frame[handleHead:]),
	}, nil
}
