package remote

import (
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/weft/weft/remote/internal/frame"
)

// systemReserve is how many messages of the actor system's may wait beyond a full queue. They
// can neither wait nor be dropped alone, so the connection ends instead.
const systemReserve = 1 << 20

// post accepts a letter, or says why not.
func (o *outbound) post(l letter, record *frame.Record) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed.Load() {
		return errClosed
	}
	config := &o.remote.config
	switch l.message.(type) {
	case *actor.Watch, *actor.Unwatch, *actor.Terminated, *actor.Stop:
		if o.queue.letters-systemReserve >= config.EndpointWriterQueueSize {
			o.abort(fmt.Errorf("%d messages are waiting: %w", o.queue.letters, errBehind))
			o.closed.Store(true)
			return errClosed
		}
		o.trackWatch(l)
	case *actor.DeadLetterResponse:
		// Readers send these, and two nodes' readers must never wait for each other.
		if err := o.awaitRoom(l.target.Id, 0); err != nil {
			return err
		}
	default:
		if err := o.awaitRoom(l.target.Id, config.BackPressure); err != nil {
			return err
		}
	}
	o.pressure.accepted += int64(o.queue.add(l, record, config.EndpointWriterBatchSize))
	o.dispatch()
	o.askForNews()
	return nil
}

// awaitRoom is entered and left with the lock.
func (o *outbound) awaitRoom(target string, patience time.Duration) error {
	for {
		obstacle := o.pressure.obstacle(target, o.queue.letters >= o.remote.config.EndpointWriterQueueSize)
		if obstacle == nil {
			return nil
		}
		left := patience - obstacle.age(time.Now())
		if left <= 0 {
			return errBehind
		}
		changed := o.pressure.changes()
		o.mu.Unlock()
		select {
		case <-changed:
		case <-time.After(left):
		}
		o.mu.Lock()
		if o.closed.Load() {
			return errLost
		}
	}
}
