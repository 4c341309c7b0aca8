package disk

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/weft/weft/checkpoint/internal/format"
)

// writeBehind is how many bytes gather in the page cache before the disk is told to start on them.
const writeBehind = 4 << 20

// Writer fills one rank's stretch of its host's data file.
type Writer struct {
	file    *os.File
	host    int
	offset  int64 // of the next byte
	started int64 // the disk is at work on all before this
}

// Writer opens a host's file, which the other ranks there write at other offsets.
func (f Folder) Writer(a Attempt, host int, offset int64) (*Writer, error) {
	file, err := f.create(a, dataFile(host))
	if err != nil {
		return nil, err
	}
	return &Writer{file, host, offset, offset}, nil
}

// Append writes data, and returns a part that lacks only its rank and start.
func (w *Writer) Append(ctx context.Context, data []byte) (format.Part, error) {
	part := format.Part{Size: int64(len(data)), Host: w.host, Offset: w.offset, Sums: []uint32{}}
	for block := range slices.Chunk(data, format.Block) {
		if err := ctx.Err(); err != nil {
			return part, err
		}
		part.Sums = append(part.Sums, format.Sum(block))
		if _, err := w.file.WriteAt(block, w.offset); err != nil {
			return part, err
		}
		if w.offset += int64(len(block)); w.offset-w.started >= writeBehind {
			startWriteback(w.file, w.started, w.offset-w.started)
			w.started = w.offset
		}
	}
	return part, nil
}

// Close returns once all that was appended is on the disk.
func (w *Writer) Close() error { return errors.Join(w.file.Sync(), w.file.Close()) }
