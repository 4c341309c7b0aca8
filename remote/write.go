package remote

import (
	"context"
	"errors"

	"github.com/weft/weft"
	"github.com/weft/weft/remote/internal/frame"
)

// transfer is a batch that weft has, until the request ends.
type transfer struct {
	batch   *batch
	request *weft.Request
}

// dispatch sees to it that the queue is written. A sender writes a lone message or a full batch
// itself, and leaves the rest to the writer. It runs under the lock, and never waits.
func (o *outbound) dispatch() {
	due := o.queue.hasFull() || !o.summoned && !o.burst.continues(clock())
	if due && o.free && o.fits(o.queue.first) {
		o.writeOne()
	}
	if !o.summoned && (o.queue.first != nil || o.begun != nil) {
		o.summoned = true
		o.summons <- struct{}{}
	}
}

func (o *outbound) fits(b *batch) bool { return int64(b.size()) <= o.peer.MaxSize }

func (o *outbound) writeOne() {
	t := o.begin(o.queue.take())
	o.pressure.moved()
	o.burst.lastWrite = clock()
	select {
	case <-t.request.Done():
		if _, err := t.request.Wait(); err == nil {
			t.batch.recycle()
			return
		}
	default:
	}
	o.begun, o.free = &transfer{t.batch, t.request}, false
}

func (o *outbound) begin(b *batch) transfer {
	return transfer{b, o.flow.StartSend(context.Background(), frame.TagBatch, b.buffer())}
}

// finish waits for a transfer. A batch that may have arrived yields no dead letters.
func (o *outbound) finish(t transfer) error {
	_, err := t.request.Wait()
	if err != nil {
		o.close() // so that whoever reacts to a dead letter gets a new connection
	}
	if errors.Is(err, weft.ErrNotSent) {
		o.returnAll(t.batch)
	}
	t.batch.recycle()
	return err
}

// write is the writer. It returns nil once the connection is drained.
func (o *outbound) write(ctx context.Context) error {
	for {
		if err := o.writeQueue(); err != nil {
			return err
		}
		select {
		case <-o.summons:
		case <-o.draining:
			return o.writeQueue()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (o *outbound) writeQueue() (err error) {
	for err == nil {
		switch begun, b := o.nextWrite(); {
		case begun != nil:
			err = o.finish(*begun)
		case b == nil:
			return nil
		case o.fits(b):
			err = o.finish(o.begin(b))
		default:
			o.remote.refuse(b.letters[0], tooLarge(b.size(), o.peer.MaxSize)) // only a lone message is so large
		}
	}
	return err
}

// nextWrite gives the writer its next job, or lets senders write again if there is none.
func (o *outbound) nextWrite() (begun *transfer, b *batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if begun, o.begun = o.begun, nil; begun == nil {
		b = o.queue.take()
	}
	if b != nil && !o.fits(b) {
		o.pressure.accepted -= int64(b.size())
	}
	o.free = begun == nil && b == nil
	o.summoned = !o.free
	o.burst.lastWrite = clock()
	o.pressure.moved()
	return begun, b
}
