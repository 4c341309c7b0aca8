package runtime

import (
	"fmt"
	goruntime "runtime"
	"time"

	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/poll"
)

// The loop's duties.
const (
	serving    int32 = iota
	standingBy       // waiters make the passes; the loop looks in once per standByInterval
	asleep           // every source is armed
)

const (
	standByInterval = time.Millisecond
	// A waiter that leaves others parked summons the loop, until that has been in vain this
	// often in a row: then waiters come back so fast that the interval is enough.
	maxHandBacks = 3

	maxLoopSpin   = 50 * time.Microsecond
	maxPinnedSpin = 2 * time.Millisecond
)

// loop is the progress loop's own state.
type loop struct {
	*Progress
	// Waking a locked goroutine, and then the one that it readies, takes three more thread
	// switches than waking a free one. So unless asked to stay, the loop leaves its thread to rest.
	roams     bool
	spin      patience
	handBacks int
}

func (p *Progress) run(cpus []int, started chan<- error) {
	defer close(p.stopped)
	goruntime.LockOSThread()
	if len(cpus) == 0 {
		defer goruntime.UnlockOSThread() // a thread bound to CPUs must end with the goroutine instead
	} else if err := poll.Bind(cpus); err != nil {
		started <- fmt.Errorf("%s: %w", config.ProgressCPUs, err)
		return
	}
	started <- nil

	l := loop{Progress: p, roams: !p.pinned && len(cpus) == 0}
	l.spin.reset(maxLoopSpin)
	if p.pinned {
		l.spin.reset(maxPinnedSpin)
	}
	for !p.stopping.Load() {
		idleSince, displaced := l.serve()
		if l.roams {
			goruntime.UnlockOSThread()
		}
		if l.roams && !displaced && l.waking.Load() > 0 { // whoever has been woken goes first, on this thread
			goruntime.Gosched()
			displaced = l.attended.Load() && (l.parked.Load() == 0 || l.spinners.Load() > 0) // nobody would summon it for those asleep
		}
		if displaced {
			l.standBy()
		} else {
			l.sleep(idleSince)
		}
		if l.roams {
			goruntime.LockOSThread()
		}
	}
}

// serve makes passes until a waiter takes over or spinning no longer pays.
func (l *loop) serve() (idleSince time.Duration, displaced bool) {
	l.summoned.Store(false)
	l.attended.Store(false)
	idleSince = now()
	for thorough := true; !l.stopping.Load(); {
		work := 0
		for range l.spin.passes(passesPerRound) {
			if l.tryLock() {
				work += l.pass(nil, thorough)
				l.Unlock()
				thorough = false
			}
			if l.attended.Load() {
				return idleSince, true
			}
			if l.readied.Load() {
				break
			}
		}
		at := now()
		if l.tick(at); work > 0 {
			idleSince = at
		}
		switch {
		case l.readied.Load():
			// Whoever was readied may be queued behind this goroutine.
			if l.readied.Store(false); !l.pinned {
				return idleSince, l.leaveToCrowd()
			}
			goruntime.Gosched()
		case at-idleSince > l.spin.limit():
			return idleSince, false
		case work == 0 && l.procs == 1:
			goruntime.Gosched() // nobody else can run meanwhile
		case work == 0:
			poll.Yield()
		}
	}
	return idleSince, false
}

// leaveToCrowd reports whether so many have been woken that some will soon poll. Arming the lanes
// would then only make the peer ring.
func (l *loop) leaveToCrowd() bool {
	crowd := l.waking.Load() > 1
	if crowd {
		l.attended.Store(true)
	}
	return crowd
}

func (l *loop) standBy() {
	l.handBacks++
	l.handBack.Store(l.handBacks <= maxHandBacks)
	l.duty.Store(standingBy)
	for !l.summoned.Load() && !l.stopping.Load() {
		if !l.attended.Swap(false) {
			l.handBacks = 0
			break
		}
		l.fds.Nap(standByInterval)
		l.tick(now())
	}
	l.duty.Store(serving)
	l.handBack.Store(false)
}

// doze arms every source, and reports whether the loop may sleep until it is roused.
func (p *Progress) doze() bool {
	p.Lock()
	armed := p.armAll()
	if armed {
		p.duty.Store(asleep)
	}
	p.Unlock()
	return armed && !p.haveWoken.Load() && !p.stopping.Load()
}

func (l *loop) sleep(idleSince time.Duration) {
	if l.doze() {
		l.rough.Store(0)
		l.fds.Sleep()
		slept := now() - idleSince
		l.guess()
		l.fds.Rise()
		l.spin.learn(slept)
		if slept > standByInterval {
			l.handBacks = 0
		}
	}
	l.duty.Store(serving)
}

// guess polls the source that last became active, before any system call has said which is ready.
// After a long sleep the caches are cold, and those calls take longer than the message does.
func (l *loop) guess() {
	l.duty.Store(serving)
	l.Lock()
	if l.latest != nil {
		l.latest.Activate()
		l.unchecked = 0 // serve checks next
		l.pass(nil, false)
	}
	l.Unlock()
	if l.roams && l.waking.Load() > 0 {
		goruntime.Gosched()
	}
}

// rouse ends the loop's sleep, since a source is no longer armed.
func (p *Progress) rouse() {
	if p.duty.Load() == asleep && p.duty.CompareAndSwap(asleep, serving) {
		p.fds.Interrupt()
	}
}

// Summon makes the loop serve now, if it was leaving the work to waiters.
func (p *Progress) Summon() {
	if !p.summoned.Swap(true) && p.duty.Load() == standingBy {
		p.fds.Interrupt()
	}
}
