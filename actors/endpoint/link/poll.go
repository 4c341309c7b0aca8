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
	// A waiter that will find its frame at hand is working through a batch, whose answers can share a write.
	gathering := until != nil && l.needsPush.Load() && l.batcher != nil && l.batcher.Buffered()
	if l.needsPush.Load() && !gathering || l.fetches.due.Load() && l.fetches.due.Swap(false) {
		work += l.push() // what was held leaves before any time goes into reading
	}
	l.in.polling = true
	n, err := l.read(until)
	l.in.flushStage()
	if !l.in.pulls.Empty() && err == nil {
		n += l.pull()
	}
	if l.device != nil {
		n += l.collectJobs()
	}
	l.in.polling = false
	if err != nil {
		l.broke(err)
	} else if n > 0 && l.needsPush.Load() && (!gathering || !until.Finished()) {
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
	work := l.pump()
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
		l.pump()
	}
	busy := l.needsPush.Load() && !l.out.wantRoom || !l.in.pulls.Empty() || l.holdsBack()
	return !busy && l.lane.Arm(l.out.wantRoom)
}

func (p *path) read(until *runtime.Completion) (work int, err error) {
	l := p.link
	for stopAt := l.in.moved + bulkPerPoll; work < framesPerPoll && l.in.moved < stopAt; {
		if p.landing.left > 0 {
			if n, err := p.readBulk(); n == 0 || err != nil {
				return work, err
			}
		} else {
			frame, bulk, err := p.next()
			if frame == nil {
				return work, err
			}
			if err := p.dispatch(frame, bulk); err != nil {
				return work, violation(err)
			}
		}
		if p.number == 0 { // a rail cannot vouch for the first lane
			l.in.heard++
		}
		if work++; until != nil && until.Finished() {
			break // the rest is cheaper left in the lane than kept unmatched
		}
	}
	return work, nil
}

func (p *path) next() (frame []byte, bulk int, err error) {
	if p.link.in.gpuPuts != nil && p.number == 0 {
		return p.link.nextBehindPuts()
	}
	return p.lane.Next()
}

func (p *path) dispatch(frame []byte, bulk int) error {
	switch kind := wire.Kind(frame[0]); {
	case kind == wire.KindData || kind == wire.KindReply:
		return p.onFragment(frame, bulk)
	case kind == wire.KindPut:
		return p.onAccess(frame, bulk)
	case bulk > 0 || p.number > 0:
		return errors.New("it sent bulk bytes after a frame that takes none, or such a frame on an extra lane")
	default:
		return p.link.onFrame(kind, frame)
	}
}

func (p *path) onFragment(frame []byte, bulk int) error {
	data, payload, err := wire.ParseData(frame)
	switch {
	case err != nil:
		return err
	case data.Kind == wire.KindReply:
		return p.onReply(data, payload, bulk)
	default:
		return p.onData(data, payload, bulk)
	}
}

func (l *Link) onFrame(kind wire.Kind, frame []byte) error {
	switch kind {
	case wire.KindEager:
		return l.onEager(frame)
	case wire.KindAnnounce:
		return l.onAnnounce(frame)
	case wire.KindClear:
		return l.onClear(frame)
	case wire.KindCredit:
		return l.onCredit(frame)
	case wire.KindWaive:
		return l.onWaive(frame)
	case wire.KindDeclare:
		return l.onDeclare(frame)
	case wire.KindLanded:
		return l.onLanded(frame)
	case wire.KindGet, wire.KindAtomic, wire.KindMap, wire.KindSync:
		return l.onAccess(frame, 0)
	case wire.KindResult, wire.KindRefusal:
		return l.onResult(frame)
	case wire.KindShare:
		return l.onShare(frame)
	case wire.KindExport:
		return l.onExport(frame)
	case wire.KindAbort:
		return l.onAbort(frame)
	case wire.KindReach:
		return l.onReach(frame)
	case wire.KindHandle:
		return l.onHandle(frame)
	}
	signal, err := wire.ParseSignal(frame)
	if err != nil {
		return err
	}
	return l.onSignal(signal)
}

func (l *Link) onSignal(signal wire.Signal) error {
	switch signal.Kind {
	case wire.KindTaken, wire.KindRefused, wire.KindDeclined:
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
	case wire.KindRate:
		l.onRate(signal.ID)
	case wire.KindRevoke:
		l.onRevoke(signal.ID)
	case wire.KindTouched:
		if r := l.hub.regions[signal.ID]; r != nil {
			r.watch.touched()
		}
	case wire.KindWatched:
		l.onWatched(signal.ID)
	case wire.KindCopied:
		return l.onCopied(signal.ID)
	case wire.KindIntact:
		return l.onIntact(signal.ID)
	case wire.KindRelease:
		return l.onRelease(signal.ID)
	case wire.KindReleased:
		return l.onReleased(signal.ID)
	case wire.KindDeaf:
		l.onDeaf()
	case wire.KindClosing, wire.KindGoodbye, wire.KindFarewell:
		return l.onParting(signal)
	default:
		return fmt.Errorf("%w: unknown kind %d", wire.ErrMalformed, signal.Kind)
	}
	return nil
}
