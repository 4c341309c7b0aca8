package perf

import (
	"cmp"
	"context"

	"github.com/weft/weft"
)

var (
	// A handler must not wait for a large StartActive, so here the side's own goroutine answers.
	activeLatencyOnGPU = &gpuHalves{
		lead: func(ctx context.Context, l *leader) error {
			pongs, err := l.handleActive(justCount)
			if err != nil {
				return err
			}
			defer pongs.stop()
			return l.pingWith(ctx, l.sendActiveFromGPU, pongs.awaitOne)
		},
		follow: func(ctx context.Context, f *follower) error {
			pings, err := f.handleActive(justCount)
			if err != nil {
				return err
			}
			defer pings.stop()
			return f.pongWith(ctx, f.sendActiveFromGPU, pings.awaitOne)
		},
	}

	activeStreamOnGPU = &gpuHalves{
		lead: func(ctx context.Context, l *leader) error {
			return l.eachBatch(ctx, func(count int) error { return repeat(ctx, count, l.sendActiveFromGPU) })
		},
		follow: receiveActive,
	}
)

func (s *side) sendActiveFromGPU(ctx context.Context) error {
	return wait(s.peer.StartActive(ctx, dataHandler, nil, s.nextOnGPU()))
}

func (a *arrivals) awaitOne(ctx context.Context) error {
	a.expect(1)
	return a.await(ctx)
}

// landings are the buffers on a GPU that large payloads land in while verifying.
type landings struct {
	filling []weft.Buffer // in the order of their messages
	spare   []weft.Buffer
}

func (a *arrivals) placeOnGPU() (buffer weft.Buffer, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped || !a.verify {
		return a.gpu.inbox, !a.stopped
	}
	if len(a.spare) > 0 {
		buffer, a.spare = a.spare[0], a.spare[1:]
	} else {
		var err error
		if buffer, err = a.gpu.copyOf(a.window(0)); err != nil {
			a.settle(err)
			return buffer, false
		}
	}
	a.filling = append(a.filling, buffer)
	return buffer, true
}

// landOnGPU finishes a message's way. A small one comes to the handler in the host's memory.
func (a *arrivals) landOnGPU(small []byte) {
	if len(a.filling) == 0 {
		_, err := a.gpu.inbox.WriteAt(small, 0)
		a.mismatch = cmp.Or(a.mismatch, err)
		a.checkOnGPU(a.gpu.inbox, len(small))
		return
	}
	a.checkOnGPU(a.filling[0], len(a.inbox))
	a.filling, a.spare = a.filling[1:], append(a.spare, a.filling[0])
}
