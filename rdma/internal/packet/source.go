package packet

// MaxRails is the most rails that a lane has.
const MaxRails = 4

const sourceLength = 14 + 4*MaxRails

// Ability is what a source lets a device do.
type Ability uint8

// The bits of an Ability.
const (
	CanRead Ability = 1 << iota
	CanWrite
	CanAtomic
)

// Source is where a lane's devices find a message or a region.
type Source struct {
	Can     Ability
	Rails   uint8 // a bit for each that has a key
	Address uint64
	Keys    [MaxRails]uint32
	Largest uint32 // of an access; 0 for any
}

// Append appends the source.
func (s *Source) Append(b []byte) []byte {
	b = le.AppendUint64(append(b, byte(s.Can), s.Rails), s.Address)
	for _, key := range s.Keys {
		b = le.AppendUint32(b, key)
	}
	return le.AppendUint32(b, s.Largest)
}

// ParseSource reads what Append wrote. Anything else is a source that allows nothing.
func ParseSource(b []byte) (s Source) {
	if len(b) < sourceLength {
		return s
	}
	s.Can, s.Rails, s.Address = Ability(b[0]), b[1], le.Uint64(b[2:])
	s.Largest = le.Uint32(b[10+4*MaxRails:])
	for i := range s.Keys {
		s.Keys[i] = le.Uint32(b[10+4*i:])
	}
	return s
}
