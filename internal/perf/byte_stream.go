package perf

import (
	"context"
	"io"
)

func pingBytes(ctx context.Context, l *leader) error {
	stream := l.peer.Stream(ctx)
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			if _, err := stream.Write(l.next()); err != nil {
				return err
			}
			if err := l.readMessage(stream); err != nil {
				return err
			}
			l.lap()
		}
		return nil
	})
}

func pongBytes(ctx context.Context, f *follower) error {
	stream := f.peer.Stream(ctx)
	return f.eachBatch(ctx, func(count int) error {
		for range count {
			if err := f.readMessage(stream); err != nil {
				return err
			}
			if _, err := stream.Write(f.next()); err != nil {
				return err
			}
		}
		return nil
	})
}

func writeBytes(ctx context.Context, l *leader) error {
	stream := l.peer.Stream(ctx)
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			if _, err := stream.Write(l.next()); err != nil {
				return err
			}
		}
		return nil
	})
}

func readBytes(ctx context.Context, f *follower) error {
	stream := f.peer.Stream(ctx)
	return f.eachBatch(ctx, func(count int) error {
		for range count {
			if err := f.readMessage(stream); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *side) readMessage(stream io.Reader) error {
	if _, err := io.ReadFull(stream, s.inbox); err != nil {
		return err
	}
	s.check(s.inbox)
	return nil
}
