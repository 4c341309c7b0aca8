package wire

const (
	announceHead = 28
	flagAttended = 1

	// MaxSource is the length of the longest source in an announcement.
	MaxSource = 32
)

// Announce offers a message whose payload stays with the sender until it is matched.
type Announce struct {
	Space    Space
	Attended bool // the sender waits, so it can do half of the copying at once
	Tag      uint64
	ID       uint64 // rises with each send on an endpoint
	Length   uint64
	Source   []byte // where to pull from, in the lane's own terms; empty if nowhere
}

// Append appends the frame.
func (f Announce) Append(b []byte) []byte {
	b = le.AppendUint64(appendRoute(b, KindAnnounce, flagIf(f.Attended, flagAttended), f.Space), f.Tag)
	return append(le.AppendUint64(le.AppendUint64(b, f.ID), f.Length), f.Source...)
}

// ParseAnnounce reads what Append wrote.
func ParseAnnounce(frame []byte) (Announce, error) {
	if len(frame) < announceHead || len(frame) > announceHead+MaxSource {
		return Announce{}, badLength("announcement", frame)
	}
	return Announce{
		Attended: frame[1]&flagAttended != 0,
		Space:    Space(le.Uint16(frame[2:])),
		Tag:      le.Uint64(frame[4:]),
		ID:       le.Uint64(frame[12:]),
		Length:   le.Uint64(frame[20:]),
		Source:   frame[announceHead:],
	}, nil
}
