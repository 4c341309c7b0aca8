package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/checkpoint/internal/disk"
	"github.com/weft/weft/group"
)

// Restore fills all ranks' pieces from the newest whole checkpoint, whatever the number of ranks
// that saved it. It may be asked for only some of the saved pieces, or for none.
//
// The ranks check all of a checkpoint before they touch a piece. One that is damaged or of a newer
// format is passed over: see [Checkpoint.Skipped]. If all are, the error names each, and is not [ErrNotFound].
// A buffer that cannot be written ends the restore on all ranks, with the pieces partly filled.
func (f *Folder) Restore(ctx context.Context, g *group.Group, pieces ...Piece) (*Checkpoint, error) {
	c, err := f.restore(ctx, g, pieces, func() ([]string, error) {
		contents, err := f.disk.List()
		if err == nil && len(contents.Checkpoints) == 0 {
			err = ErrNotFound
		}
		return contents.Checkpoints, err
	})
	return c, f.failed("restore from", err)
}

// RestoreNamed is [Folder.Restore] from the one checkpoint that rank 0 names. That may be one that
// has been renamed within the folder, to keep it for ever.
func (f *Folder) RestoreNamed(ctx context.Context, g *group.Group, name string, pieces ...Piece) (*Checkpoint, error) {
	c, err := f.restore(ctx, g, pieces, func() ([]string, error) { return []string{name}, f.find(name) })
	return c, f.failed("restore from", err)
}

// restore tries the checkpoints that rank 0 gets from candidates, the last first.
func (f *Folder) restore(ctx context.Context, g *group.Group, pieces []Piece, candidates func() ([]string, error)) (*Checkpoint, error) {
	f.awaitBackground(ctx)
	decision, err := f.fenced(ctx, g, nil, func(disk.Contents) ([]byte, error) {
		names, err := candidates() // only now can no older save add one
		if err != nil {
			return nil, err
		}
		return json.Marshal(names)
	})
	if err != nil {
		return nil, err
	}
	var names []string
	if err := json.Unmarshal(decision, &names); err != nil {
		return nil, err
	}
	var skipped error
	for _, name := range slices.Backward(names) {
		c, err := f.restoreOne(ctx, g, name, pieces)
		if err == nil {
			c.skipped = skipped
			return c, nil
		}
		skipped = errors.Join(skipped, fmt.Errorf("%s: %w", name, err))
		if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer) {
			break
		}
	}
	return nil, skipped
}

func (f *Folder) restoreOne(ctx context.Context, g *group.Group, name string, pieces []Piece) (*Checkpoint, error) {
	// All ranks go by rank 0's manifest, so one that sees other files fails their checksums.
	text, err := consult(ctx, g, nil, nil, func([][]byte) ([]byte, error) { return f.disk.Checkpoint(name).Manifest() })
	if err != nil {
		return nil, err
	}
	c, err := f.parse(name, text)
	if err != nil {
		return nil, err
	}
	rank := g.Rank()
	if rank >= c.Ranks() {
		// A new rank has no own pieces to fill. Invalid ones stay, for locate to refuse.
		pieces = slices.DeleteFunc(slices.Clone(pieces), func(p Piece) bool { return p.isOwn() && p.check() == nil })
	}
	sources, err := c.locate(rank, pieces)
	if err == nil {
		err = c.verify(ctx, rank, g.Size())
	}
	if _, err := consult(ctx, g, nil, err, nil); err != nil {
		return nil, err
	}
	_, err = consult(ctx, g, nil, c.fill(ctx, pieces, sources), nil)
	return c, err
}

// verify checks one rank's share of the data: what it wrote itself, if the job is as large as it was.
func (c *Checkpoint) verify(ctx context.Context, rank, ranks int) error {
	for _, piece := range c.manifest.Pieces {
		for _, part := range piece.Parts {
			if part.Rank%ranks != rank {
				continue
			}
			if err := c.files.Verify(ctx, part); err != nil {
				return inPiece(piece.Label, err)
			}
		}
	}
	return nil
}
