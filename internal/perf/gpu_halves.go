package perf

import "context"

// gpuHalves stand in for a test's own on a side whose memory is a GPU's, which only the calls that
// take a Buffer accept. They send the same messages, so either pairs with a half on the host.
type gpuHalves struct {
	lead   func(context.Context, *leader) error
	follow func(context.Context, *follower) error
}

// step moves one message.
type step func(context.Context) error

func (l *leader) pingWith(ctx context.Context, send, receive step) error {
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			if err := repeat(ctx, 1, send, receive); err != nil {
				return err
			}
			l.lap()
		}
		return nil
	})
}

func (f *follower) pongWith(ctx context.Context, send, receive step) error {
	return f.eachBatch(ctx, func(count int) error { return repeat(ctx, count, receive, send) })
}

func repeat(ctx context.Context, count int, steps ...step) error {
	for range count {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
