package perf

import (
	"context"

	"github.com/weft/weft"
)

var (
	putStreamOnGPU  = &gpuHalves{putManyFromGPU, lendGPUInbox}
	getLatencyOnGPU = &gpuHalves{timeGetsToGPU, lendGPUPayloads}
	getStreamOnGPU  = &gpuHalves{getManyToGPU, lendGPUPayloads}
)

func lendGPUInbox(ctx context.Context, f *follower) error { return f.lend(ctx, f.gpu.inbox) }

func lendGPUPayloads(ctx context.Context, f *follower) error { return f.lend(ctx, f.gpu.random) }

func (f *follower) lend(ctx context.Context, buffer weft.Buffer) error {
	region, err := f.worker.Register(buffer, weft.RemoteRead|weft.RemoteWrite)
	if err != nil {
		return err
	}
	f.regions = append(f.regions, region)
	if err := f.tellKey(ctx, region); err != nil {
		return err
	}
	return f.eachBatch(ctx, func(int) error { return nil })
}

func putManyFromGPU(ctx context.Context, l *leader) error {
	key, err := l.hearKey(ctx)
	if err != nil {
		return err
	}
	return l.eachBatch(ctx, func(count int) error {
		for range count {
			err := wait(l.peer.StartPut(ctx, key, 0, l.nextOnGPU()))
			if err == nil && l.verify {
				err = l.readBack(ctx, key)
			}
			if err != nil {
				return err
			}
		}
		return l.peer.Flush(ctx)
	})
}

func timeGetsToGPU(ctx context.Context, l *leader) error {
	key, err := l.hearKey(ctx)
	if err != nil {
		return err
	}
	return l.eachBatch(ctx, l.timeEach(func() error {
		if err := wait(l.peer.StartGet(ctx, key, l.nextOffset(), l.gpu.inbox)); err != nil {
			return err
		}
		l.checkOnGPU(l.gpu.inbox, l.row.Size)
		return nil
	}))
}

func getManyToGPU(ctx context.Context, l *leader) error {
	key, err := l.hearKey(ctx)
	if err != nil {
		return err
	}
	inboxes := []weft.Buffer{l.gpu.inbox}
	for len(inboxes) < getsAtOnce(l.row.Size) {
		inbox, err := l.gpu.copyOf(l.inbox)
		if err != nil {
			return err
		}
		inboxes = append(inboxes, inbox)
	}
	return l.getInWindows(ctx, key, inboxes, func(inbox weft.Buffer) { l.checkOnGPU(inbox, l.row.Size) })
}
