package link

import (
	"errors"
	"fmt"

	"github.com/weft/weft/internal/message"
	"github.com/weft/weft/runtime"
	"github.com/weft/weft/wire"
)

// One poll reads this many frames at most, so that a busy peer starves no other.
const framesPerPoll = 64

// Poll implements runtime.Source.
func (l *Link) Poll(until *runtime.Completion) (work int) {
	if l.needsPush.Load() {
		work += l.push() // what was held leaves before any time goes into reading
	}
	l.in.polling = true
	n, err := l.read(until)
	if !l.in.pulls.Empty() && err == nil {
		n += l.pull()
	}
	l.in.polling = false
	if err != nil {
		l.broke(err)
	} else if n > 0 && l.needsPush.Load() {
		work += l.push()
	}
	if l.in.moving > 0 || work > 0 && l.needsPush.Load() {
		l.progress.Unfinished()
	}
	return work + n
}

// broke stops polling, and leaves the rest to the actor.
func (l *Link) broke(cause error) {
	l.slot.Remove()
	l.tell(message.Broken{Cause: cause})
}

func violation(err error) error { return fmt.Errorf("it broke the protocol: %w", err) }

func (l *Link) push() int {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	work := l.pump(bulkPerPoll)
	if l.out.staged.count(&l.hub.staged) {
		l.broke(errUnread)
	}
	return work
}

// Signalled implements runtime.Source.
func (l *Link) Signalled() { l.lane.Signalled() }

// Arm implements runtime.Source.
func (l *Link) Arm() bool {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	if l.needsPush.Load() {
		l.pump(bulkPerPoll)
	}
	busy := l.needsPush.Load() && !l.out.wantRoom || !l.in.pulls.Empty()
	return !busy && l.lane.Arm(l.out.wantRoom)
}

func (l *Link) read(until *runtime.Completion) (work int, err error) {
	for stopAt := l.in.moved + bulkPerPoll; work < framesPerPoll && l.in.moved < stopAt; {
		if l.in.bulkLeft > 0 {
			if n, err := l.readBulk(); n == 0 || err != nil {
				return work, err
			}
		} else {
			frame, bulk, err := l.lane.Next()
			if frame == nil {
				return work, err
			}
			if err := l.dispatch(frame, bulk); err != nil {
				return work, violation(err)
			}
		}
		l.in.heard++
		if work++; until != nil && until.Finished() {
			break // the rest is cheaper left in the lane than kept unmatched
		}
	}
	return work, nil
}

func (l *Link) dispatch(frame []byte, bulk int) error {
	switch kind := wire.Kind(frame[0]); {
	case kind == wire.KindData:
		return l.onData(frame, bulk)
	case bulk > 0:
		return errors.New("it sent bulk bytes after a frame that takes none")
	case kind == wire.KindEager:
		return l.onEager(frame)
	case kind == wire.KindAnnounce:
		return l.onAnnounce(frame)
	case kind == wire.KindClear:
		return l.onClear(frame)
	case kind == wire.KindCredit:
		return l.onCredit(frame)
	case kind == wire.KindWaive:
		return l.onWaive(frame)
	}
	signal, err := wire.ParseSignal(frame)
	if err != nil {
		return err
	}
	return l.onSignal(signal)
}

func (l *Link) onSignal(signal wire.Signal) error {
	switch signal.Kind {
	case wire.KindTaken, wire.KindRefused:
		return l.onAnswer(signal)
	case wire.KindWithdraw:
		l.onWithdraw(signal.ID)
	case wire.KindFlush:
		l.replySignal(wire.KindFlushed, signal.ID)
	case wire.KindFlushed:
		return l.onFlushed(signal)
	case wire.KindPing:
		l.replySignal(wire.KindPong, signal.ID)
	case wire.KindPong:
	case wire.KindClosing, wire.KindGoodbye, wire.KindFarewell:
		return l.onParting(signal)
	default:
		return fmt.Errorf("%w: unknown kind %d", wire.ErrMalformed, signal.Kind)
	}
	return nil
}
