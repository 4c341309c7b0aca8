package wire

const (
	declareHead = 4
	// MaxSpaceName is the length of the longest name of a space.
	MaxSpaceName = 255
)

// The spaces that need no declaration.
const (
	MainSpace Space = iota
	ActiveSpace
	StreamSpace
	FirstNamedSpace Space = 16
)

// Declare says which space its sender means by a number, before it first sends there.
type Declare struct {
	Space Space
	Name  string
}

// Append appends the frame.
func (f Declare) Append(b []byte) []byte {
	return append(appendRoute(b, KindDeclare, 0, f.Space), f.Name...)
}

// ParseDeclare reads what Append wrote.
func ParseDeclare(frame []byte) (Declare, error) {
	if len(frame) <= declareHead || len(frame) > declareHead+MaxSpaceName {
		return Declare{}, badLength("declaration", frame)
	}
	return Declare{Space(le.Uint16(frame[2:])), string(frame[declareHead:])}, nil
}
