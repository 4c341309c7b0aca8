package perf

import (
	"cmp"
	"context"

	"github.com/weft/weft"
)

func leadExchange(ctx context.Context, l *leader) error {
	return l.eachBatch(ctx, func(count int) error { return l.exchangeMany(ctx, count) })
}

func followExchange(ctx context.Context, f *follower) error {
	return f.eachBatch(ctx, func(count int) error { return f.exchangeMany(ctx, count) })
}

// exchangeMany starts sends before it receives, since two blocking sends would wait for each other.
func (s *side) exchangeMany(ctx context.Context, count int) (failure error) {
	var sends [maxWindow]*weft.Request
	for ; count > 0 && failure == nil; count -= maxWindow {
		window := sends[:min(count, maxWindow)]
		if s.gpu == nil {
			for i := range window {
				window[i] = s.peer.StartSend(ctx, dataTag, weft.Bytes(s.next()))
			}
			failure = s.receiveMany(ctx, len(window))
		} else {
			for i := range window {
				window[i] = s.peer.StartSend(ctx, dataTag, s.nextOnGPU())
			}
			failure = repeat(ctx, len(window), s.receiveOnGPU)
		}
		for _, send := range window {
			if failure != nil {
				send.Cancel()
			}
			_, err := send.Wait()
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}
