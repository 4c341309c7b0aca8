package perf

import (
	"context"

	"github.com/weft/weft"
)

func pingSubscription(ctx context.Context, l *leader) error {
	subscription := l.peer.Subscribe(ctx, weft.Exact(dataTag))
	defer subscription.Close()
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			if err := l.peer.Send(ctx, dataTag, l.next()); err != nil {
				return err
			}
			if err := l.awaitDelivery(ctx, subscription); err != nil {
				return err
			}
			l.lap()
		}
		return nil
	})
}

func pongSubscription(ctx context.Context, f *follower) error {
	subscription := f.peer.Subscribe(ctx, weft.Exact(dataTag))
	defer subscription.Close()
	return f.eachBatch(ctx, func(count int) error {
		for range count {
			if err := f.awaitDelivery(ctx, subscription); err != nil {
				return err
			}
			if err := f.peer.Send(ctx, dataTag, f.next()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *side) awaitDelivery(ctx context.Context, subscription *weft.Subscription) error {
	select {
	case delivery, open := <-subscription.C():
		if !open {
			return subscription.Err()
		}
		s.check(delivery.Data)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
