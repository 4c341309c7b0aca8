package packet

import (
	"fmt"

	"github.com/weft/weft/wire"
)

const (
	// NoteLength is the length of a Note.
	NoteLength = 16

	flagResume = 1
	flagAnswer = 2
)

// Note tells how its sender reads, when it has no record to say so with. It costs no credit.
type Note struct {
	Resume bool // the stream goes on over this carrier, from Acked
	Answer bool // acknowledge the records before Number as soon as they are read

	// Turn rises as its sender begins, and ceases, to poll a ring: it is odd while records may
	// be written there. Heard is the last turn of the other side's that it has obeyed.
	Turn, Heard uint8
	RingKey     uint32
	RingAddress uint64
}

// Put writes the note at the start of b.
func (n *Note) Put(b []byte) {
	b[0], b[1], b[2], b[3] = 0, n.Turn, n.Heard, 0
	if n.Resume {
		b[0] |= flagResume
	}
	if n.Answer {
		b[0] |= flagAnswer
	}
	le.PutUint32(b[4:], n.RingKey)
	le.PutUint64(b[8:], n.RingAddress)
}

// ParseNote reads what Put wrote.
func ParseNote(b []byte) (Note, error) {
	if len(b) < NoteLength {
		return Note{}, fmt.Errorf("%w: a note of %d bytes", wire.ErrMalformed, len(b))
	}
	return Note{b[0]&flagResume != 0, b[0]&flagAnswer != 0, b[1], b[2], le.Uint32(b[4:]), le.Uint64(b[8:])}, nil
}
