package weft

import (
	"context"
	"sync"
	"time"
)

// deadline is a context whose end can be moved, also for the calls that wait on it. The zero value has no end.
type deadline struct {
	mu     sync.Mutex
	ctx    context.Context //nolint:containedctx // it is what this type provides
	cancel context.CancelFunc
	at     time.Time
	timer  *time.Timer
	ended  bool
}

func (d *deadline) context() context.Context {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx == nil {
		d.update()
	}
	return d.ctx
}

func (d *deadline) set(at time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.at = at
	d.update()
}

// end makes the deadline pass for good.
func (d *deadline) end() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ended = true
	d.update()
}

func (d *deadline) ring() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.update()
}

// update brings the context and the timer in line with the clock.
func (d *deadline) update() {
	if d.ctx == nil || d.ctx.Err() != nil {
		d.ctx, d.cancel = context.WithCancel(context.Background())
	}
	if d.timer != nil {
		d.timer.Stop()
	}
	switch left := time.Until(d.at); {
	case d.ended || left <= 0 && !d.at.IsZero():
		d.cancel()
	case d.at.IsZero():
	case d.timer == nil:
		d.timer = time.AfterFunc(left, d.ring)
	default:
		d.timer.Reset(left)
	}
}
