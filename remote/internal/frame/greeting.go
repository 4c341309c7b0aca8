package frame

import (
	"bytes"
	"encoding/binary"
	"math"
)

// Hello is the data of a dialler's weft.ClientID. The id is that of its actor system.
type Hello struct {
	Version uint32 // the newest that the dialler speaks
	Address string // as in the dialler's own PIDs
	Dialled string // the listener's, as the dialler spells it
}

// Append encodes h.
func (h Hello) Append(b []byte) []byte {
	b = binary.AppendUvarint(append(b, Space...), uint64(h.Version))
	return appendText(appendText(b, h.Address), h.Dialled)
}

// ParseHello ignores what later versions append.
func ParseHello(b []byte) (Hello, error) {
	rest, ours := bytes.CutPrefix(b, []byte(Space))
	c := cursor{rest: rest}
	if !ours {
		c.fail("the dialler is no actor node")
	}
	h := Hello{Version: c.version(), Address: c.name(), Dialled: c.name()}
	return h, c.err
}

// Welcome is the listener's first frame.
type Welcome struct {
	Version uint32 // the one that both will speak
	System  string
	MaxSize int64 // of a batch that the listener takes
}

// Append encodes w.
func (w Welcome) Append(b []byte) []byte {
	b = appendText(binary.AppendUvarint(b, uint64(w.Version)), w.System)
	return binary.AppendUvarint(b, uint64(w.MaxSize))
}

// ParseWelcome ignores what later versions append.
func ParseWelcome(b []byte) (Welcome, error) {
	c := cursor{rest: b}
	w := Welcome{Version: c.version(), System: c.name(), MaxSize: int64(c.number(math.MaxInt64))}
	return w, c.err
}
