package weft

import (
	"fmt"
	"io"

	"github.com/weft/weft/internal/buffer"
)

// Buffer is the memory that a message leaves from or lands in: the host's, or a GPU's from package
// gpu. The zero value is empty.
type Buffer buffer.Buffer

func (b Buffer) inner() buffer.Buffer { return buffer.Buffer(b) }

// Bytes returns the buffer p.
func Bytes(p []byte) Buffer { return Buffer(buffer.Bytes(p)) }

// Vector returns the buffer that is all of parts, one after another.
// Sender and receiver need not cut a message alike.
func Vector(parts ...[]byte) Buffer { return Buffer(buffer.Vector(parts)) }

// Strided returns the buffer that is count blocks of p, each block bytes long, which start stride
// bytes apart: a column of a matrix, for example.
func Strided(p []byte, block, stride, count int) (Buffer, error) {
	inner, err := buffer.Strided(p, block, stride, count)
	if err != nil {
		return Buffer{}, fmt.Errorf("weft: %w", err)
	}
	return Buffer(inner), nil
}

// Len returns the buffer's length in bytes.
func (b Buffer) Len() int { return b.inner().Len() }

// Slice returns the buffer's bytes from start up to end, in the same memory.
func (b Buffer) Slice(start, end int) (Buffer, error) {
	if start < 0 || end < start || end > b.Len() {
		return Buffer{}, fmt.Errorf("weft: a buffer of %d bytes has no slice [%d:%d]", b.Len(), start, end)
	}
	return Buffer(b.inner().Slice(start, end-start)), nil
}

// Bytes returns the buffer's memory, or nil if that is in several pieces or on a GPU.
func (b Buffer) Bytes() []byte {
	flat, _ := b.inner().Flat()
	return flat
}

// ReadAt copies out of the buffer, as an [io.ReaderAt]. It waits for a GPU.
func (b Buffer) ReadAt(p []byte, offset int64) (int, error) {
	n, err := b.fit(len(p), offset, io.EOF)
	if n > 0 {
		if err := b.inner().Read(p[:n], int(offset)); err != nil {
			return 0, err
		}
	}
	return n, err
}

// WriteAt copies into the buffer, as an [io.WriterAt]. It waits for a GPU.
func (b Buffer) WriteAt(p []byte, offset int64) (int, error) {
	n, err := b.fit(len(p), offset, io.ErrShortWrite)
	if n > 0 {
		if err := b.inner().Write(int(offset), p[:n]); err != nil {
			return 0, err
		}
	}
	return n, err
}

// fit returns how many of n bytes lie in the buffer from offset on, and short if that is not all.
func (b Buffer) fit(n int, offset int64, short error) (int, error) {
	switch room := max(int64(b.Len())-offset, 0); {
	case offset < 0:
		return 0, fmt.Errorf("weft: the offset %d is negative", offset)
	case room < int64(n):
		return int(room), short
	}
	return n, nil
}
