package perf

import (
	"context"

	"github.com/weft/weft"
)

func pingTags(ctx context.Context, l *leader) error {
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			if err := l.peer.Send(ctx, dataTag, l.next()); err != nil {
				return err
			}
			status, err := l.peer.Recv(ctx, weft.Exact(dataTag), l.inbox)
			if err != nil {
				return err
			}
			l.check(l.inbox[:status.Len])
			l.lap()
		}
		return nil
	})
}

func pongTags(ctx context.Context, f *follower) error {
	return f.eachBatch(ctx, func(count int) error {
		for range count {
			status, err := f.peer.Recv(ctx, weft.Exact(dataTag), f.inbox)
			if err != nil {
				return err
			}
			f.check(f.inbox[:status.Len])
			if err := f.peer.Send(ctx, dataTag, f.next()); err != nil {
				return err
			}
		}
		return nil
	})
}
