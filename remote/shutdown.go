package remote

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

const shutdownLimit = 10 * time.Second

// Shutdown ends the node, and waits up to 10 s for the actors that others have spawned on it to
// stop. If graceful, it hands over the messages that were sent meanwhile. Those that are left,
// and all later ones, are dead letters. It may be repeated.
func (r *Remote) Shutdown(graceful bool) {
	r.mu.Lock()
	was := r.phase
	if was == running {
		r.phase = stopped
	}
	outbounds := slices.Collect(maps.Values(r.outbounds))
	r.mu.Unlock()
	if was != running {
		return
	}
	r.system.EventStream.Unsubscribe(r.subscription)
	_ = r.listener.Close()
	for _, o := range outbounds {
		o.drain()
	}
	ctx, cancel := context.WithTimeout(context.Background(), shutdownLimit)
	defer cancel()
	activator := r.system.Root.StopFuture(r.activator)
	if graceful {
		r.handOver(ctx, outbounds, activator)
	}
	for _, o := range outbounds {
		o.abort(errStopped)
	}
	_ = r.worker.Close()
	awaitSettled(ctx, outbounds)
	_ = activator.Wait() // the next node needs its name
	r.Logger().Info("remote: stopped", "address", r.system.Address())
}

func (r *Remote) handOver(ctx context.Context, outbounds []*outbound, activator *actor.Future) {
	awaitSettled(ctx, outbounds)
	_ = activator.Wait()       // its own limit is as long as ours
	_ = r.worker.Shutdown(ctx) // a peer that fails now has lost nothing of ours
	delivered := make(chan struct{})
	go func() {
		r.readers.Wait()
		close(delivered)
	}()
	await(ctx, delivered)
}

func awaitSettled(ctx context.Context, outbounds []*outbound) {
	for _, o := range outbounds {
		await(ctx, o.settled)
	}
}

func await(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	}
}
