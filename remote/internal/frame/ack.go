package frame

import (
	"encoding/binary"
	"math"
)

// Ack counts the bytes of all the batches that the listener has dealt with.
type Ack int64

// Append encodes a.
func (a Ack) Append(b []byte) []byte { return binary.AppendUvarint(b, uint64(a)) }

// ParseAck decodes an Ack.
func ParseAck(b []byte) (Ack, error) {
	c := cursor{rest: b}
	a := Ack(c.number(math.MaxInt64))
	return a, c.err
}
