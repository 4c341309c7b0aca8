package perf

import (
	"context"

	"github.com/weft/weft"
)

func pingDone(ctx context.Context, l *leader) error {
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			if err := l.peer.Send(ctx, dataTag, l.next()); err != nil {
				return err
			}
			if err := l.awaitDone(ctx); err != nil {
				return err
			}
			l.lap()
		}
		return nil
	})
}

func pongDone(ctx context.Context, f *follower) error {
	return f.eachBatch(ctx, func(count int) error {
		for range count {
			if err := f.awaitDone(ctx); err != nil {
				return err
			}
			if err := f.peer.Send(ctx, dataTag, f.next()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *side) awaitDone(ctx context.Context) error {
	request := s.peer.StartRecv(ctx, weft.Exact(dataTag), weft.Bytes(s.inbox))
	select {
	case <-request.Done():
	case <-ctx.Done():
	}
	status, err := request.Wait()
	if err != nil {
		return err
	}
	s.check(s.inbox[:status.Len])
	return nil
}
