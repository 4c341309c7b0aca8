package perf

import (
	"context"

	"github.com/weft/weft"
)

func sendStream(ctx context.Context, l *leader) error {
	return l.eachBatch(ctx, func(count int) error { return l.sendMany(ctx, count) })
}

func receiveStream(ctx context.Context, f *follower) error {
	return f.eachBatch(ctx, func(count int) error { return f.receiveMany(ctx, count) })
}

func (s *side) sendMany(ctx context.Context, count int) error {
	for range count {
		if err := s.peer.Send(ctx, dataTag, s.next()); err != nil {
			return err
		}
	}
	return nil
}

func (s *side) receiveMany(ctx context.Context, count int) error {
	for range count {
		status, err := s.peer.Recv(ctx, weft.Exact(dataTag), s.inbox)
		if err != nil {
			return err
		}
		s.check(s.inbox[:status.Len])
	}
	return nil
}
