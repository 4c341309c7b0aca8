package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/weft/weft/checkpoint/internal/format"
	"github.com/weft/weft/checkpoint/internal/memory"
)

const manifestFile = "manifest"

func dataFile(host int) string { return fmt.Sprintf("host-%d.data", host) }

// Checkpoint is the path of one checkpoint.
type Checkpoint string

// Checkpoint returns the one with this name, which may not exist.
func (f Folder) Checkpoint(name string) Checkpoint { return Checkpoint(f.path(name)) }

// Has reports whether name is a checkpoint's, perhaps one that the user has renamed.
func (f Folder) Has(name string) bool {
	name = filepath.Clean(name)
	if !filepath.IsLocal(name) || name == "." || ours.MatchString(name) && !strings.HasPrefix(name, "checkpoint-") {
		return false
	}
	_, err := os.Lstat(f.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// Manifest returns the manifest's file, or enough of it to show that it is too long.
func (c Checkpoint) Manifest() ([]byte, error) { return c.readManifest(format.MaxManifest + 1) }

func (c Checkpoint) readManifest(limit int64) ([]byte, error) {
	file, err := c.open(manifestFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit))
	return text, blame(err)
}

// Verify checks all of a part against its checksums.
func (c Checkpoint) Verify(ctx context.Context, part format.Part) error {
	return c.scan(ctx, part, 0, part.Size, func(int64, []byte) error { return nil })
}

// Read fills dst from an array's parts, beginning at byte start. It reads only the blocks that it needs.
func (c Checkpoint) Read(ctx context.Context, parts []format.Part, start int64, dst memory.Region) error {
	for _, part := range parts {
		first := start - part.Start // where dst begins, seen from the part
		err := c.scan(ctx, part, max(0, first), min(part.Size, first+dst.Size()), func(at int64, block []byte) error {
			from, to := max(at, first), min(at+int64(len(block)), first+dst.Size())
			return dst.Cut(from-first, to-first).Put(block[from-at : to-at])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// scan lends use each checked block that has any of the part's bytes in [from, to).
func (c Checkpoint) scan(ctx context.Context, part format.Part, from, to int64, use func(at int64, block []byte) error) error {
	if from >= to {
		return nil
	}
	name := dataFile(part.Host)
	file, err := c.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	scratch := make([]byte, min(part.Size, format.Block))
	for at := from - from%format.Block; at < to; at += format.Block {
		block, offset := scratch[:min(part.Size-at, format.Block)], part.Offset+at
		_, err := file.ReadAt(block, offset)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF):
			return fmt.Errorf("%w: %s ends before byte %d", format.ErrDamaged, name, offset+int64(len(block)))
		case err != nil:
			return blame(err)
		case format.Sum(block) != part.Sums[at/format.Block]:
			return fmt.Errorf("%w: the %d bytes at %d in %s fail their checksum", format.ErrDamaged, len(block), offset, name)
		}
		if err := use(at, block); err != nil {
			return err
		}
	}
	return nil
}

func (c Checkpoint) open(name string) (*os.File, error) {
	path := filepath.Join(string(c), name)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // opening a pipe would hang
		return nil, fmt.Errorf("%w: %s is not a plain file", format.ErrDamaged, name)
	}
	file, err := os.Open(path)
	return file, blame(err)
}

// blame marks the errors that are the checkpoint's fault. Others, such as a lack of rights
// or of descriptors, are no reason to go back to an older one.
func blame(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EIO) {
		return fmt.Errorf("%w: %w", format.ErrDamaged, err)
	}
	return err
}
