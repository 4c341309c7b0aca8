package perf

import (
	"context"

	"github.com/weft/weft"
)

var (
	tagLatencyOnGPU = &gpuHalves{
		lead:   func(ctx context.Context, l *leader) error { return l.pingWith(ctx, l.sendFromGPU, l.receiveOnGPU) },
		follow: func(ctx context.Context, f *follower) error { return f.pongWith(ctx, f.sendFromGPU, f.receiveOnGPU) },
	}
	doneLatencyOnGPU = &gpuHalves{
		lead:   func(ctx context.Context, l *leader) error { return l.pingWith(ctx, l.sendFromGPU, l.awaitDoneOnGPU) },
		follow: func(ctx context.Context, f *follower) error { return f.pongWith(ctx, f.sendFromGPU, f.awaitDoneOnGPU) },
	}
	tagStreamOnGPU = &gpuHalves{
		lead: func(ctx context.Context, l *leader) error {
			return l.eachBatch(ctx, func(count int) error { return repeat(ctx, count, l.sendFromGPU) })
		},
		follow: func(ctx context.Context, f *follower) error {
			return f.eachBatch(ctx, func(count int) error { return repeat(ctx, count, f.receiveOnGPU) })
		},
	}
)

func (s *side) sendFromGPU(ctx context.Context) error {
	return wait(s.peer.StartSend(ctx, dataTag, s.nextOnGPU()))
}

func (s *side) receiveOnGPU(ctx context.Context) error {
	return s.finishOnGPU(s.peer.StartRecv(ctx, weft.Exact(dataTag), s.gpu.inbox))
}

func (s *side) awaitDoneOnGPU(ctx context.Context) error {
	request := s.peer.StartRecv(ctx, weft.Exact(dataTag), s.gpu.inbox)
	select {
	case <-request.Done():
	case <-ctx.Done():
	}
	return s.finishOnGPU(request)
}

func (s *side) finishOnGPU(receive *weft.Request) error {
	status, err := receive.Wait()
	if err == nil {
		s.checkOnGPU(s.gpu.inbox, status.Len)
	}
	return err
}
