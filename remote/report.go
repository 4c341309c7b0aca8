package remote

import (
	"fmt"
	"sync"
	"time"
)

const reportsPerSecond = 10

// throttle keeps a peer from filling the log.
type throttle struct {
	mu            sync.Mutex
	since         time.Time
	passed, muted int
}

// pass reports whether a line may be logged now, and how many were not since the last.
func (t *throttle) pass(now time.Time) (muted int, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.since) >= time.Second {
		t.since, t.passed = now, 0
	}
	if t.passed == reportsPerSecond {
		t.muted++
		return 0, false
	}
	muted, t.muted, t.passed = t.muted, 0, t.passed+1
	return muted, true
}

// report logs an error that no call can return.
func (r *Remote) report(what string, attributes ...any) {
	muted, ok := r.reports.pass(time.Now())
	if muted > 0 {
		attributes = append(attributes, "unlogged", muted)
	}
	if ok {
		r.Logger().Error(what, attributes...)
	}
}

// panicAsError is deferred around a program's code that must fail only one message.
func panicAsError(err *error) {
	if reason := recover(); reason != nil {
		*err = fmt.Errorf("panic: %v", reason)
	}
}
