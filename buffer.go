package weft

import (
	"fmt"

	"github.com/weft/weft/internal/buffer"
)

// Buffer is the memory that a message leaves from or lands in. The zero value is empty.
type Buffer struct{ inner buffer.Buffer }

// Bytes returns the buffer p.
func Bytes(p []byte) Buffer { return Buffer{buffer.Bytes(p)} }

// Vector returns the buffer that is all of parts, one after another.
// Sender and receiver need not cut a message alike.
func Vector(parts ...[]byte) Buffer { return Buffer{buffer.Vector(parts)} }

// Strided returns the buffer that is count blocks of p, each block bytes long, which start stride
// bytes apart: a column of a matrix, for example.
func Strided(p []byte, block, stride, count int) (Buffer, error) {
	inner, err := buffer.Strided(p, block, stride, count)
	if err != nil {
		return Buffer{}, fmt.Errorf("weft: %w", err)
	}
	return Buffer{inner}, nil
}

// Len returns the buffer's length in bytes.
func (b Buffer) Len() int { return b.inner.Len() }
