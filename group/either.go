package group

import (
	"context"
	"sync"
	"sync/atomic"
)

// either is a context that also ends with another. Joining the two is put off until somebody is about
// to sleep, which a put into mapped memory never is.
type either struct {
	context.Context                 //nolint:containedctx // it is one
	other           context.Context //nolint:containedctx // likewise

	once     sync.Once
	done     <-chan struct{}
	unwatch  func()
	released atomic.Bool // which closes done too
}

func (e *either) Err() error {
	if err := e.Context.Err(); err != nil {
		return err
	}
	if e.released.Load() {
		return context.Canceled
	}
	return e.other.Err()
}

func (e *either) Done() <-chan struct{} {
	e.once.Do(func() {
		joined, cancel := context.WithCancel(e.Context)
		stop := context.AfterFunc(e.other, cancel)
		e.done, e.unwatch = joined.Done(), func() {
			stop()
			cancel()
		}
	})
	return e.done
}

func (e *either) release() {
	if e.unwatch != nil {
		e.released.Store(true)
		e.unwatch()
	}
}
