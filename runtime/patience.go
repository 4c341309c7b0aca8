package runtime

import (
	"sync/atomic"
	"time"
)

const minSpin = 2 * time.Microsecond

// patience is how long to spin without work before sleeping. It grows when a little more
// would have saved a sleep, and shrinks when even the most would not have.
type patience struct {
	most    time.Duration
	current atomic.Int64
}

func (p *patience) reset(most time.Duration) {
	p.most = most
	p.current.Store(int64(most / 4))
}

func (p *patience) limit() time.Duration { return time.Duration(p.current.Load()) }

// ample reports whether patience is as high as it began.
func (p *patience) ample() bool { return p.limit() >= p.most/4 }

// passes returns how many to make without a look at the clock: fewer than usual once spinning has
// stopped paying, since each may be a system call, on a core that others wait for.
func (p *patience) passes(usual int) int { return min(usual, int(p.limit()/time.Microsecond)) }

// paid says that a wait has ended in its spin. Patience that has run low then recovers, though nobody sleeps.
func (p *patience) paid() {
	if !p.ample() {
		p.learn(0)
	}
}

// learn takes the whole length of a wait that ended in sleep.
func (p *patience) learn(waited time.Duration) {
	next := max(p.limit()/2, minSpin)
	if waited < p.most {
		next = min(max(2*p.limit(), waited), p.most)
	}
	p.current.Store(int64(next))
}
