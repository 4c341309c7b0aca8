package checkpoint

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"

	"github.com/weft/weft/checkpoint/internal/format"
)

// A hand-over is the length of its inventory in 4 bytes, the inventory as JSON, and each piece's bytes.
type inventory struct {
	Version   int
	BigEndian bool
	Items     []item // in the order of their names
}

type item struct {
	format.Label
	First int
	Bytes int64
	Sum   uint32
}

func (i item) String() string {
	return fmt.Sprintf("%v of %d bytes from element %d", i.Label, i.Bytes, i.First)
}

func (p Piece) item(sum uint32) item { return item{p.label, p.first, p.data.Size(), sum} }

// HandOver returns the function for [group.Group.Migrate] that sends the leaving rank's pieces to
// its replacement. Nothing goes through a disk.
func HandOver(pieces ...Piece) func(context.Context, io.Writer) error {
	return func(ctx context.Context, w io.Writer) error {
		if err := handOver(ctx, w, pieces); err != nil {
			return fmt.Errorf("checkpoint: hand over: %w", err)
		}
		return nil
	}
}

// TakeOver returns the function for [group.Inherit] that fills a replacement's pieces from [HandOver].
// Unless they are the leaver's in name, kind, type, place and length, it fails with [ErrMismatch], and the
// job goes on with its old rank. It reads no more than HandOver wrote, so both can be part of a longer exchange.
func TakeOver(pieces ...Piece) func(context.Context, io.Reader) error {
	return func(ctx context.Context, r io.Reader) error {
		if err := takeOver(ctx, r, pieces); err != nil {
			return fmt.Errorf("checkpoint: take over: %w", err)
		}
		return nil
	}
}

func handOver(ctx context.Context, w io.Writer, pieces []Piece) error {
	pieces, err := prepared(ctx, pieces)
	if err != nil {
		return err
	}
	list := inventory{Version: format.Version, BigEndian: bigEndian}
	for _, p := range pieces {
		sum, err := p.data.Sum(ctx)
		if err != nil {
			return inPiece(p.label, err)
		}
		list.Items = append(list.Items, p.item(sum))
	}
	text, err := json.Marshal(list)
	if err != nil {
		return err
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text...)); err != nil {
		return err
	}
	for _, p := range pieces {
		err := p.data.Scan(ctx, func(run []byte) error {
			_, err := w.Write(run)
			return err
		})
		if err != nil {
			return inPiece(p.label, err)
		}
	}
	return nil
}

func takeOver(ctx context.Context, r io.Reader, pieces []Piece) error {
	pieces, err := prepared(ctx, pieces)
	if err != nil {
		return err
	}
	items, err := readInventory(r)
	if err != nil {
		return err
	}
	if len(items) != len(pieces) {
		return fmt.Errorf("%w: the leaver has %d, and its replacement %d", ErrMismatch, len(items), len(pieces))
	}
	for i, p := range pieces {
		if mine := p.item(items[i].Sum); mine != items[i] {
			return fmt.Errorf("%w: the leaver has %v, and its replacement %v", ErrMismatch, items[i], mine)
		}
	}
	for i, p := range pieces {
		var sum uint32
		err := p.data.Fill(ctx, func(run []byte) error {
			n, err := io.ReadFull(r, run)
			sum = format.Extend(sum, run[:n])
			return err
		})
		if err != nil {
			return inPiece(p.label, err)
		}
		if sum != items[i].Sum {
			return fmt.Errorf("%w: piece %q fails its checksum", ErrDamaged, p.label.Name)
		}
	}
	return nil
}

func readInventory(r io.Reader) ([]item, error) {
	var size uint32
	if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
		return nil, fmt.Errorf("the list of pieces: %w", err)
	}
	if size > format.MaxManifest {
		return nil, fmt.Errorf("%w: the list of pieces claims %d bytes, and the limit is %d", ErrDamaged, size, format.MaxManifest)
	}
	text, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err != nil {
		return nil, fmt.Errorf("the list of pieces: %w", err)
	}
	var list inventory
	switch err := json.Unmarshal(text, &list); {
	case list.Version > format.Version:
		return nil, fmt.Errorf("%w: version %d, and this program reads up to %d", ErrNewer, list.Version, format.Version)
	case err != nil:
		return nil, fmt.Errorf("%w: the list of pieces: %w", ErrDamaged, err)
	case list.BigEndian != bigEndian:
		return nil, fmt.Errorf("%w: the leaver's machine has the other byte order", ErrMismatch)
	}
	return list.Items, nil
}
