package perf

import (
	"context"

	"github.com/weft/weft"
)

func putMany(ctx context.Context, l *leader) error {
	key, err := l.hearKey(ctx)
	if err != nil {
		return err
	}
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			if err := l.peer.Put(ctx, key, 0, l.next()); err != nil {
				return err
			}
			if l.verify {
				if err := l.readBack(ctx, key); err != nil {
					return err
				}
			}
		}
		return l.peer.Flush(ctx)
	})
}

// readBack checks a put before the next one overwrites it.
func (s *side) readBack(ctx context.Context, key weft.Key) error {
	if err := s.peer.Flush(ctx); err != nil {
		return err
	}
	if err := s.peer.Get(ctx, key, 0, s.inbox); err != nil {
		return err
	}
	s.check(s.inbox)
	return nil
}

// lendZeros is the half of a one-sided test's target, which has nothing to do but wait.
func lendZeros(ctx context.Context, f *follower) error {
	if _, err := f.offerRegion(ctx, len(f.inbox)); err != nil {
		return err
	}
	return f.eachBatch(ctx, func(int) error { return nil })
}
