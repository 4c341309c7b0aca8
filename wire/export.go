package wire

const (
	exportHead  = 10
	flagWatched = 1
)

// Export answers a Map between devices that reach each other's memory.
type Export struct {
	Watched bool // Touched must follow each write, as after a Watched signal
	ID      uint64
	Source  []byte // in the transport's own terms; empty if the owner must carry out all accesses
}

// Append appends the frame.
func (f Export) Append(b []byte) []byte {
	return append(appendWords(append(b, byte(KindExport), flagIf(f.Watched, flagWatched)), f.ID), f.Source...)
}

// ParseExport reads what Append wrote.
func ParseExport(frame []byte) (Export, error) {
	if len(frame) < exportHead || len(frame) > exportHead+MaxSource {
		return Export{}, badLength("export", frame)
	}
	return Export{frame[1]&flagWatched != 0, le.Uint64(frame[2:]), frame[exportHead:]}, nil
}
