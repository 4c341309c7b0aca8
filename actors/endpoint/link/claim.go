package link

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/weft/weft/internal/buffer"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/wire"
)

// Message is a message that is matched, and waits to be told where to land.
type Message struct {
	status  Status
	arrival atomic.Pointer[arrival] // nil once used
}

var errUsed = errors.New("the message has been received or discarded already")

// Claim waits for a message, and takes it out of matching.
func (in Inbox) Claim(ctx context.Context, m Match) (*Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a, status, err := in.startClaim(m, math.MaxInt).awaitClaim(ctx)
	if err != nil {
		return nil, err
	}
	message := &Message{status: status}
	message.arrival.Store(a)
	return message, nil
}

func (in Inbox) startClaim(m Match, limit int) *receive {
	r := in.borrow(m)
	r.claims, r.limit = true, limit
	r.start()
	return r
}

func (r *receive) awaitClaim(ctx context.Context) (*arrival, Status, error) {
	defer r.giveBack()
	status, err := r.outcome(ctx)
	return r.claimed, status, err
}

// Status describes the message.
func (m *Message) Status() Status { return m.status }

// Into receives the message. Being matched, it runs to its end or its peer's, whatever ctx does.
func (m *Message) Into(ctx context.Context, buf buffer.Buffer) (Status, error) {
	a := m.arrival.Swap(nil)
	if a == nil {
		return m.status, m.status.From.fault(fault.ErrClosed, errUsed)
	}
	return m.status, a.land(ctx, m.status, buf)
}

// Discard drops the message, unless it has been received. Its sender sees success.
func (m *Message) Discard() {
	a := m.arrival.Swap(nil)
	if a == nil {
		return
	}
	if a.transfer == nil {
		a.recycle()
		return
	}
	progress := a.flow.link.progress
	progress.Lock()
	defer progress.Unlock()
	if a.transfer.err == nil {
		a.transfer.answer(wire.KindTaken)
	}
}

// land moves a claimed message into buf.
func (a *arrival) land(ctx context.Context, status Status, buf buffer.Buffer) error {
	if a.transfer == nil {
		buf.Scatter(0, a.payload)
		if a.recycle(); status.Len > buf.Len() {
			return truncated(status, buf)
		}
		return nil
	}
	r := a.flow.Inbox().borrow(Match{})
	defer r.giveBack()
	r.buf, r.status = buf, status
	r.progress.Lock()
	if a.transfer.err != nil {
		r.finish(a.transfer.err)
	} else {
		a.transfer.begin(r)
	}
	r.progress.Unlock()
	_, err := r.await(ctx)
	return err
}
