package link

import (
	"context"
	"errors"
	goruntime "runtime"

	"github.com/weft/weft/internal/buffer"
	"github.com/weft/weft/internal/credit"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/match"
)

// Feed receives messages into new memory, one after another, for a single goroutine.
type Feed struct {
	inbox Inbox
	match Match
	next  *receive // posted ahead of the call that will wait for it

	// Where the last message came from, and stood in the order.
	flow  *Flow
	place match.Entry[arrival]
}

// RecvBytes waits for a message, and returns it in new memory.
func (in Inbox) RecvBytes(ctx context.Context, m Match) ([]byte, Status, error) {
	if err := ctx.Err(); err != nil {
		return nil, Status{}, err
	}
	feed := in.Feed(m)
	return feed.Next(ctx)
}

// Feed posts the receive for a feed's first message. Next must follow.
func (in Inbox) Feed(m Match) Feed {
	feed := Feed{inbox: in, match: m}
	feed.post()
	return feed
}

func (f *Feed) post() {
	f.next = f.inbox.startClaim(f.match, f.inbox.space.hub.settings.RecvBytesLimit)
}

// Next waits for the next message.
func (f *Feed) Next(ctx context.Context) ([]byte, Status, error) {
	for {
		if f.next == nil {
			if err := ctx.Err(); err != nil {
				return nil, Status{}, err
			}
			if f.post(); !f.next.done.Finished() {
				goruntime.Gosched() // whoever took the last message may be queued behind this goroutine
			}
		}
		r := f.next
		var data []byte
		status, err := r.outcome(ctx)
		if err == nil {
			f.flow, f.place, data = r.claimed.flow, r.claimed.entry, make([]byte, status.Len)
			err = r.claimed.land(ctx, status, buffer.Bytes(data))
		}
		if errors.Is(err, fault.ErrWithdrawn) {
			r.done.Reuse()
			r.status, r.cancelled = Status{}, nil
			r.start() // at its old place
			continue
		}
		r.giveBack()
		if f.next = nil; err != nil {
			return nil, status, err
		}
		return data, status, nil
	}
}

// Deliver sends the feed's messages on a channel until ctx ends, a receive fails, or the
// endpoint or worker is closed. A message that was not taken stays receivable.
func Deliver[T any](ctx context.Context, f *Feed, deliveries chan<- T, wrap func(Status, []byte) T) error {
	hub, from := f.inbox.space.hub, f.inbox.from
	for {
		data, status, err := f.Next(ctx)
		if from == nil && status.From != nil && err != nil && !errors.Is(err, fault.ErrTooLarge) {
			continue // one endpoint ended in the middle of a message, and the others go on
		}
		if err != nil {
			return err
		}
		select {
		case deliveries <- wrap(status, data): // the usual case, and cheaper than the choice below
			continue
		default:
		}
		select {
		case deliveries <- wrap(status, data):
		case <-ctx.Done():
			f.unread(data)
			return ctx.Err()
		case <-status.From.discarded:
		case <-hub.dropped:
		}
	}
}

// unread puts the message that Next last returned back where it stood.
func (f *Feed) unread(data []byte) {
	a := &arrival{entry: f.place, flow: f.flow, length: len(data), cost: credit.Cost(len(data)), payload: data}
	a.entry.Item = a
	space, from := f.flow.space, f.flow.link
	from.progress.Lock()
	defer from.progress.Unlock()
	if from.in.discarded || space.hub.discarded {
		return
	}
	if r := space.receiver(from, a.entry.Tag, a.length, false); r != nil {
		r.take(a)
	} else {
		space.keep(a)
	}
}
