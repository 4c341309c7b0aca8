package main

import (
	"context"
	"errors"

	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/group"
)

// serve does what is due between two steps, and what the job has been asked for from outside.
func (t *trainer) serve(ctx context.Context) error {
	asked, err := t.g.Pending(ctx)
	if err != nil {
		return err
	}
	if asked.Checkpoint && t.checkpoints == "" {
		t.say("cannot save on request: the job has no -checkpoints folder")
	}
	if asked.Checkpoint || t.step[0]%int64(t.every) == 0 && t.step[0] < int64(t.steps) {
		if err := t.save(ctx); err != nil {
			return err
		}
	}

	var next *group.Group
	switch {
	case asked.Migration:
		next, err = t.g.Migrate(ctx, checkpoint.HandOver(t.state...))
	case asked.Newcomers > 0:
		next, err = t.g.Grow(ctx)
	default:
		return nil
	}
	switch {
	case errors.Is(err, group.ErrFailed), errors.Is(err, group.ErrMigrated):
		return err
	case err != nil:
		t.say("going on as before: %v", err)
		return nil
	}
	t.g = next
	t.say("a process has joined at step %d: going on with %d ranks", t.step[0], t.g.Size())
	return t.catchUp(ctx) // as the new process does first
}
