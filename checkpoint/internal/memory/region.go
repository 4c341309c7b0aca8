// Package memory reaches a piece's bytes wherever they lie: in place if they are contiguous host
// memory, and otherwise through one block of it.
package memory

import (
	"context"
	"io"
	"sync"

	"github.com/weft/weft/checkpoint/internal/format"
)

// Buffer is what a region needs of a weft.Buffer.
type Buffer interface {
	io.ReaderAt
	io.WriterAt
	Len() int
	Bytes() []byte // nil unless it is contiguous host memory
}

// Region is a stretch of a buffer. The zero value is empty.
type Region struct {
	buf          Buffer
	offset, size int64
}

// Of returns all of buf.
func Of(buf Buffer) Region { return Region{buf, 0, int64(buf.Len())} }

// Size returns the region's length in bytes.
func (r Region) Size() int64 { return r.size }

// Cut returns the bytes in [from, to).
func (r Region) Cut(from, to int64) Region { return Region{r.buf, r.offset + from, to - from} }

// Get copies the region's first bytes into p, which must not be longer.
func (r Region) Get(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	if _, err := r.buf.ReadAt(p, r.offset); err != nil {
		return &Error{"read", r.offset, err}
	}
	return nil
}

// Put copies p over the region's first bytes. It must not be longer.
func (r Region) Put(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	if _, err := r.buf.WriteAt(p, r.offset); err != nil {
		return &Error{"write", r.offset, err}
	}
	return nil
}

// Scan lends use the region's bytes, in order, for the length of each call.
// All runs but the last are whole blocks.
func (r Region) Scan(ctx context.Context, use func(run []byte) error) error {
	if flat := r.flat(); flat != nil {
		return use(flat)
	}
	return r.stage(ctx, func(block Region, scratch []byte) error {
		if err := block.Get(scratch); err != nil {
			return err
		}
		return use(scratch)
	})
}

// Fill has produce write the region's bytes, in order, into runs that it lends for the length of each call.
func (r Region) Fill(ctx context.Context, produce func(run []byte) error) error {
	if flat := r.flat(); flat != nil {
		return produce(flat)
	}
	return r.stage(ctx, func(block Region, scratch []byte) error {
		if err := produce(scratch); err != nil {
			return err
		}
		return block.Put(scratch)
	})
}

// Sum returns the CRC-32C of the region.
func (r Region) Sum(ctx context.Context) (sum uint32, err error) {
	err = r.Scan(ctx, func(run []byte) error {
		sum = format.Extend(sum, run)
		return nil
	})
	return sum, err
}

// flat returns the region's own memory, or nil if that is empty or cannot be reached in place.
func (r Region) flat() []byte {
	if r.size == 0 || r.buf.Bytes() == nil {
		return nil
	}
	return r.buf.Bytes()[r.offset:][:r.size]
}

// scratches keeps a state of many pieces from leaving a block of garbage for each.
var scratches = sync.Pool{New: func() any { return new([format.Block]byte) }}

// stage calls move for each block of the region, with host memory of the same size.
func (r Region) stage(ctx context.Context, move func(block Region, scratch []byte) error) error {
	if r.size == 0 {
		return nil
	}
	scratch := scratches.Get().(*[format.Block]byte)
	defer scratches.Put(scratch)
	for at := int64(0); at < r.size; at += format.Block {
		if err := ctx.Err(); err != nil {
			return err
		}
		block := r.Cut(at, min(at+format.Block, r.size))
		if err := move(block, scratch[:block.size]); err != nil {
			return err
		}
	}
	return nil
}
