package link

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/buffer"
	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/wire"
)

// A payload that takes longer than this to land is waited for aside, so that it holds up only
// its own peer's messages.
const maxLandingWait = time.Millisecond

// dispatcher runs a worker's handlers: one at a time, and each peer's in the order sent.
// Its goroutine is a waiter like any other.
type dispatcher struct {
	hub      *Hub
	handlers atomic.Pointer[map[uint32]*Handler]
	running  sync.Mutex // held while the program's code runs

	turn     atomic.Uint64 // odd while it does
	detached atomic.Int64  // bytes of the sends that handlers have left behind

	unhandled, panics atomic.Uint64

	// Guarded by the baton.
	started bool
	aside   map[*Link][]claimed // the messages behind a slow one, which keep their credit
}

type claimed struct {
	*arrival
	status Status
}

func (d *dispatcher) set(id uint32, handler *Handler) {
	handlers := map[uint32]*Handler{}
	maps.Copy(handlers, *d.handlers.Load())
	if handlers[id] = handler; handler == nil {
		delete(handlers, id)
	}
	d.handlers.Store(&handlers)
}

func (d *dispatcher) start() {
	if !d.started {
		d.started, d.aside = true, map[*Link][]claimed{}
		go d.run()
	}
}

// run ends when the worker has, and no message is left.
func (d *dispatcher) run() {
	inbox, scratch := d.hub.builtin[wire.ActiveSpace].Inbox(), memory.Aligned(wire.MaxInline, 64)
	for anyAside := false; ; {
		direct := scratch
		if anyAside {
			direct = nil
		}
		a, status, err := inbox.recvOrClaim(context.Background(), direct)
		if err != nil {
			return
		}
		if a == nil {
			d.deliverSmall(status, scratch[:status.Len])
			continue
		}
		next, queued := claimed{a, status}, false
		if anyAside {
			queued, anyAside = d.queueAside(next)
		}
		if queued {
			continue
		}
		if rest := d.deliver(next, true); rest != nil {
			d.setAside(status.From, rest)
			anyAside = true
		}
	}
}

func (d *dispatcher) queueAside(next claimed) (queued, anyAside bool) {
	d.hub.progress.Lock()
	defer d.hub.progress.Unlock()
	queue, queued := d.aside[next.status.From]
	if queued {
		next.flow.account.Hold(next.cost)
		d.aside[next.status.From] = append(queue, next)
	}
	return queued, len(d.aside) > 0
}

// setAside finishes a slow message, and those that come behind it, on a goroutine of their own.
func (d *dispatcher) setAside(from *Link, rest func()) {
	d.hub.progress.Lock()
	defer d.hub.progress.Unlock()
	d.aside[from] = nil
	go func() {
		rest()
		for next, ok := d.nextAside(from); ok; next, ok = d.nextAside(from) {
			d.deliver(next, false)
		}
	}()
}

func (d *dispatcher) nextAside(from *Link) (next claimed, ok bool) {
	d.hub.progress.Lock()
	defer d.hub.progress.Unlock()
	queue := d.aside[from]
	if len(queue) == 0 || from.in.discarded || d.hub.discarded {
		for _, dropped := range queue {
			dropped.flow.release(dropped.cost)
		}
		delete(d.aside, from)
		return claimed{}, false
	}
	next, queue[0], d.aside[from] = queue[0], claimed{}, queue[1:]
	next.flow.release(next.cost)
	return next, true
}

// deliver handles a message. If hurried and its payload is slow, it returns the rest of the work.
func (d *dispatcher) deliver(next claimed, hurried bool) (rest func()) {
	if next.transfer == nil {
		d.deliverSmall(next.status, next.payload)
		next.recycle()
		return nil
	}
	r, then := d.startLanding(next)
	if r == nil {
		return nil
	}
	rest = func() {
		switch err := r.awaitLanding(context.Background()); {
		case err == nil:
			then()
		case errors.Is(err, fault.ErrDevice): // or else it was withdrawn, or its peer lost
			d.hub.report(err)
		}
	}
	if hurried {
		ctx, cancel := context.WithTimeout(context.Background(), maxLandingWait)
		defer cancel()
		if !d.hub.progress.Await(ctx, &r.done) {
			return rest
		}
	}
	rest()
	return nil
}

// startLanding finds memory for a payload that has yet to move, or declines it and returns nil.
func (d *dispatcher) startLanding(next claimed) (r *receive, then func()) {
	status, size := next.status, next.status.Len
	if status.Tag&apartFlag == 0 && size <= wire.MaxInline { // small, and kept back for lack of credit
		whole := make([]byte, size)
		return next.startLanding(status, buffer.Bytes(whole)), func() { d.deliverSmall(status, whole) }
	}
	handler := d.handler(status)
	buf, ok := d.place(handler, next)
	if !ok {
		next.discard(wire.KindDeclined)
		return nil, nil
	}
	data, _ := buf.Flat()
	m := Active{From: status.From, Header: next.payload, Data: data[:min(len(data), size)]}
	return next.startLanding(status, buf.Begin()), func() { d.guard(status, func() { handler.Run(m) }) }
}

func (d *dispatcher) place(handler *Handler, next claimed) (buf buffer.Buffer, ok bool) {
	status, size, limit := next.status, next.status.Len, d.hub.settings.RecvBytesLimit
	switch {
	case handler == nil:
	case handler.Place != nil:
		d.guard(status, func() { buf, ok = handler.Place(status.From, next.payload, size) })
		if ok && buf.Len() < size {
			d.hub.report(truncated(status, buf))
			return buf, false
		}
	case size > limit:
		d.hub.report(status.From.fault(fault.ErrTooLarge, fmt.Errorf("an active message has %d bytes and %s is %d", size, config.RecvBytesLimit, limit)))
	default:
		buf, ok = buffer.Bytes(memory.Aligned(size, max(handler.Alignment, 1))), true
	}
	return buf, ok
}

func (d *dispatcher) deliverSmall(status Status, whole []byte) {
	handler, split := d.handler(status), min(int(status.Tag&(apartFlag-1)), len(whole))
	if handler == nil {
		return
	}
	m := Active{From: status.From, Header: whole[:split:split], Data: whole[split:len(whole):len(whole)], Borrowed: true}
	if handler.Alignment > 1 && memory.Address(m.Data)&uintptr(handler.Alignment-1) != 0 {
		m.Data, m.Borrowed = append(memory.Aligned(len(m.Data), handler.Alignment)[:0], m.Data...), false
	}
	d.guard(status, func() { handler.Run(m) })
}

// handler returns a message's handler, or reports that it has none.
func (d *dispatcher) handler(status Status) *Handler {
	id := uint32(status.Tag >> idShift)
	handler := (*d.handlers.Load())[id]
	if handler == nil {
		d.unhandled.Add(1)
		d.hub.report(status.From.fault(fault.ErrNoHandler, fmt.Errorf("a message for id %d was dropped", id)))
	}
	return handler
}

var errPanic = errors.New("handler panicked")

// guard runs the program's code, whose panic must not stop other messages.
func (d *dispatcher) guard(status Status, code func()) {
	d.running.Lock()
	d.turn.Add(1)
	defer func() {
		d.turn.Add(1)
		d.running.Unlock()
		if reason := recover(); reason != nil {
			d.panics.Add(1)
			d.hub.report(status.From.fault(errPanic, fmt.Errorf("id %d: %v\n%s", status.Tag>>idShift, reason, debug.Stack())))
		}
	}()
	code()
}
