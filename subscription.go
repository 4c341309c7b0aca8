package weft

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/weft/weft/actors/endpoint/link"
	"github.com/weft/weft/internal/fault"
)

// Delivery is a message from a [Subscription].
type Delivery struct {
	Status
	Data []byte // the receiver's to keep
}

// Subscription delivers messages on a channel. A slow reader makes their senders wait.
type Subscription struct {
	deliveries chan Delivery
	cancel     context.CancelCauseFunc
	err        atomic.Pointer[error]
	ended      chan struct{}
}

var errUnsubscribed = &fault.Error{Kind: ErrClosed, Cause: errors.New("the subscription has been closed")}

func subscribe(ctx context.Context, inbox link.Inbox, m Match) *Subscription {
	s := &Subscription{deliveries: make(chan Delivery), ended: make(chan struct{})}
	running, cancel := context.WithCancelCause(ctx)
	s.cancel = cancel
	feed := inbox.Feed(m.inner)
	go func() {
		err := link.Deliver(running, &feed, s.deliveries, func(status link.Status, data []byte) Delivery {
			return Delivery{statusOf(status), data}
		})
		if errors.Is(err, context.Canceled) && ctx.Err() == nil {
			err = context.Cause(running)
		}
		s.err.Store(&err)
		cancel(nil)
		close(s.deliveries)
		close(s.ended)
	}()
	return s
}

// C returns the channel of messages, which is closed when the subscription ends.
func (s *Subscription) C() <-chan Delivery { return s.deliveries }

// Err returns nil until the subscription has ended, and then why: the error of its context or
// of a receive, or [ErrClosed] after Close.
func (s *Subscription) Err() error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Close ends the subscription. The messages that nobody took from the channel stay receivable.
// It may be repeated, and returns nil.
func (s *Subscription) Close() error {
	s.cancel(errUnsubscribed)
	<-s.ended
	return nil
}
