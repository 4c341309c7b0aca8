package link

import (
	"cmp"
	"context"

	"github.com/weft/weft/internal/buffer"
	"github.com/weft/weft/internal/fault"
)

// Exchange sends data and receives into buf at once, and returns when both have ended.
func (f *Flow) Exchange(ctx context.Context, tag uint64, data []byte, in Inbox, m Match, buf []byte) (Status, error) {
	if err := ctx.Err(); err != nil {
		return Status{}, fault.NotSent(err)
	}
	f.link.out.mu.Lock()
	sent := f.sendAtOnce(tag, data)
	if f.link.out.mu.Unlock(); sent {
		return in.Recv(ctx, m, buf)
	}

	r := in.borrow(m)
	defer r.giveBack()
	r.buf, r.patient = buffer.Bytes(buf), true
	r.start()
	f.link.out.mu.Lock()
	s := f.submitBorrowed(tag, buffer.Bytes(data), SendOptions{})
	defer s.giveBack()

	// The send comes first: if its peer fails, what the receive waits for may never be sent.
	_, sendErr := s.await(ctx)
	if sendErr != nil {
		r.cancel(sendErr)
	}
	status, err := r.await(ctx)
	return status, cmp.Or(sendErr, err)
}
