package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/weft/weft/checkpoint/internal/disk"
	"github.com/weft/weft/group"
)

// Save writes all ranks' pieces as one new checkpoint, and returns its name once it is on the disk.
// It waits for a background save first, and removes the oldest checkpoints last (see [Keep]).
//
// It succeeds on all surviving ranks or on none, and a failure leaves the older checkpoints as they were.
// An error that is [group.ErrFailed] calls for Reform. After any other, such as a full disk's, g goes on.
func (f *Folder) Save(ctx context.Context, g *group.Group, pieces ...Piece) (name string, err error) {
	f.awaitBackground(ctx)
	return f.newSave(ctx, g, pieces).run(ctx)
}

// save is one rank's part in one attempt at a checkpoint.
type save struct {
	folder   *Folder
	g        *group.Group
	report   func(group.Event)
	portions []portion
	invalid  error // why the portions cannot be written
	attempt  disk.Attempt
}

func (f *Folder) newSave(ctx context.Context, g *group.Group, pieces []Piece) *save {
	s := &save{folder: f, g: g}
	s.portions, s.invalid = portions(ctx, pieces, g.Rank(), g.Size())
	s.report = func(e group.Event) {
		e.Rank, e.Epoch, e.Name = g.Rank(), g.Epoch(), s.attempt.Name()
		g.Report(e)
	}
	return s
}

func (s *save) run(ctx context.Context) (name string, err error) {
	if err := s.begin(ctx); err != nil {
		err = s.agree(ctx, err)
		s.folder.disk.Abandon(s.attempt) // rank 0 may have made it
		return "", s.folder.failed("save in", err)
	}
	s.report(group.Event{Kind: group.CheckpointBegun})
	err = s.folder.failed("save "+s.attempt.Name()+" in", s.finish(ctx, s.agree(ctx, s.write(ctx))))
	if err == nil {
		name = s.attempt.Name()
	}
	s.report(group.Event{Kind: group.CheckpointDone, Err: err})
	return name, err
}

// begin has rank 0 make the attempt's folder.
func (s *save) begin(ctx context.Context) error {
	decision, err := s.folder.fenced(ctx, s.g, s.invalid, func(contents disk.Contents) (_ []byte, err error) {
		if s.attempt, err = s.folder.disk.Begin(contents); err != nil {
			return nil, err
		}
		s.folder.reached("announcing")
		return json.Marshal(s.attempt)
	})
	if err != nil {
		return err
	}
	return json.Unmarshal(decision, &s.attempt)
}

// agree returns nil if every rank has got this far without a failure. Each calls it once, whatever
// has happened, since an earlier collective may have failed on only some of them.
func (s *save) agree(ctx context.Context, failure error) error {
	s.folder.reached("voting")
	answer, err := s.g.Agree(ctx, failure == nil)
	switch {
	case err != nil:
		return cmp.Or(failure, err)
	case len(answer.Lost) > 0:
		return &group.LostError{Ranks: answer.Lost}
	case failure == nil && !answer.Yes:
		return cmp.Or(s.g.Err(), fmt.Errorf("another rank gave up: %w", group.ErrFailed))
	}
	return failure
}

// finish has rank 0 commit the attempt unless there was a failure. A rank that does not hear of
// the commit discards the attempt, which either stops rank 0 for ever or shows that it succeeded.
func (s *save) finish(ctx context.Context, failure error) error {
	f, leads := s.folder, s.g.Rank() == 0
	var refusal error // the file system's
	if failure == nil {
		f.reached("committing")
		if leads {
			refusal = f.disk.Commit(s.attempt)
		}
		f.reached("confirming")
		_, failure = announce(ctx, s.g, nil, refusal)
	}
	if failure != nil {
		unheard := errors.Is(failure, group.ErrFailed) || s.g.Err() != nil || ctx.Err() != nil
		if committed := f.disk.Abandon(s.attempt); !committed || !unheard {
			return failure
		}
	}
	if leads {
		f.reached("pruning")
		f.disk.Prune(s.attempt.Name(), f.keep)
	}
	return nil
}
