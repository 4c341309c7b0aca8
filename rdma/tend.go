//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"time"

	"github.com/weft/weft/rdma/internal/packet"
)

// A lane that has been idle for between one and two of these gives back what it has borrowed.
const tendInterval = 500 * time.Millisecond

// tending is a lane's timers, which run only while there is something to give back or to watch.
type tending struct {
	timer, check       *time.Timer
	pending, checking  bool
	lastSent, lastRead uint32
}

func (l *lane) tendLater() {
	if t := &l.tending; !t.pending && !l.closed {
		t.pending, t.timer = true, time.AfterFunc(tendInterval, l.tend)
	}
}

func (l *lane) tend() {
	l.fabric.mu.Lock()
	defer l.fabric.mu.Unlock()
	t, c := &l.tending, &l.carrier
	if t.pending = false; l.closed || l.over() {
		return
	}
	sent, read := l.out.next != t.lastSent, l.in.next != t.lastRead
	if !sent && l.out.spare() && l.out.posted == l.out.next && len(l.out.controls) == 0 {
		l.sendControl(packet.KindWaive, nil)
	}
	if !read && l.armed && c.obeyed == c.turn && !polls(c.turn) {
		l.freeRing()
	}
	if l.in.holding {
		c.news, l.in.holding = true, false
		l.transmit()
	}
	t.lastSent, t.lastRead = l.out.next, l.in.next
	if watching := l.watchPipes(); watching || sent && l.out.spare() || c.ring != nil {
		l.tendLater()
	}
}

// checkLater has a sleeping lane look at its ring once more.
func (l *lane) checkLater() {
	t := &l.tending
	switch {
	case t.checking:
	case t.check == nil:
		t.check = time.AfterFunc(ringCheck, l.check)
	default:
		t.check.Reset(ringCheck)
	}
	t.checking = true
}

func (l *lane) check() {
	l.fabric.mu.Lock()
	defer l.fabric.mu.Unlock()
	if l.tending.checking = false; !l.closed && l.carrier.obeyed != l.carrier.turn {
		l.wake()
	}
}

func (t *tending) stop() {
	for _, timer := range [...]*time.Timer{t.timer, t.check} {
		if timer != nil {
			timer.Stop()
		}
	}
}
