package wire

const (
	abortHead = 10

	// maxCause is the length of the longest cause in an Abort.
	maxCause = 512
)

// Role is the part that a frame's sender has in an operation.
type Role uint8

// The roles.
const (
	AsSender Role = iota + 1
	AsReceiver
	AsOwner // of a region
)

// Abort says that its sender's GPU cannot do its part in the message or access ID.
type Abort struct {
	Role  Role
	ID    uint64
	Cause string // for people
}

// Append appends the frame, with as much of the cause as it holds.
func (f Abort) Append(b []byte) []byte {
	return append(appendWords(append(b, byte(KindAbort), byte(f.Role)), f.ID), f.Cause[:min(len(f.Cause), maxCause)]...)
}

// ParseAbort reads what Append wrote.
func ParseAbort(frame []byte) (Abort, error) {
	if len(frame) < abortHead || len(frame) > abortHead+maxCause {
		return Abort{}, badLength("abort", frame)
	}
	return Abort{Role(frame[1]), le.Uint64(frame[2:]), string(frame[abortHead:])}, nil
}
