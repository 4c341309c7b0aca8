package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/weft/weft"
	"github.com/weft/weft/remote/internal/frame"
)

const maxOutbounds = 1 << 16

// errClosed tells a sender to ask for the connection's successor.
var errClosed = errors.New("the connection takes no more messages")

// outbound is this node's connection to one address. It carries messages there, and none back.
// It is never reconnected: the next send makes another.
type outbound struct {
	remote   *Remote
	address  string
	abort    context.CancelCauseFunc
	summons  chan struct{} // wakes the writer
	curious  chan struct{} // wakes the reader of the listener's frames
	draining chan struct{} // closed at the node's shutdown
	settled  chan struct{} // closed once each letter has been sent, or is dead
	gone     chan struct{} // closed once the end has been announced
	closed   atomic.Bool   // set under mu

	// Fixed once connected.
	peer frame.Welcome
	flow *weft.Flow

	mu       sync.Mutex
	queue    queue
	pressure pressure
	burst    burst
	watches  map[watch]*actor.PID
	free     bool      // a sender may write: the flow is ready, and no batch is under way
	reading  bool      // the listener's frames are being waited for
	summoned bool      // the writer will look at the queue again
	begun    *transfer // by a sender, and left for the writer to wait for
}

// outboundTo returns the connection to address, and starts one if there is none.
func (r *Remote) outboundTo(address string) (*outbound, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.outbounds[address]
	switch {
	case r.phase != running:
		return nil, errStopped
	case previous != nil && !previous.closed.Load():
		return previous, nil
	case previous == nil && len(r.outbounds) >= maxOutbounds:
		return nil, fmt.Errorf("this node is sending to %d others, which is the limit", maxOutbounds)
	}
	ctx, abort := context.WithCancelCause(context.Background())
	o := &outbound{
		remote: r, address: address, abort: abort, summoned: true, watches: map[watch]*actor.PID{},
		summons: make(chan struct{}, 1), curious: make(chan struct{}, 1),
		draining: make(chan struct{}), settled: make(chan struct{}), gone: make(chan struct{}),
	}
	r.outbounds[address] = o
	go func() {
		if previous != nil {
			await(ctx, previous.gone) // so that the events of one address are in order
		}
		abort(o.run(ctx))
		o.end(context.Cause(ctx))
	}()
	return o, nil
}

func (o *outbound) run(ctx context.Context) error {
	endpoint, err := o.connect(ctx)
	if err != nil {
		return err
	}
	var listening sync.WaitGroup
	defer listening.Wait()
	defer endpoint.Close()
	defer context.AfterFunc(ctx, func() { _ = endpoint.Close() })() // ends a write that waits

	o.remote.enrol(o)
	o.remote.system.EventStream.Publish(&EndpointConnectedEvent{Address: o.address})
	o.flow = endpoint.In(o.remote.space)
	listening.Go(func() {
		if err := o.readControl(ctx, endpoint); !errors.Is(err, weft.ErrClosed) {
			o.abort(err)
		}
	})
	if err := o.write(ctx); err != nil {
		return err
	}
	return cmp.Or(endpoint.Shutdown(ctx), errStopped)
}

// drain refuses new messages, and has the connection end after those that it has.
func (o *outbound) drain() {
	o.close()
	close(o.draining)
}

func (o *outbound) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed.Store(true)
	o.pressure.wake()
}
