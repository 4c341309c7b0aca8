package runtime

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// How long Done may poll before it returns. Sleeping in a select costs about half as much on each side of a round trip.
	maxGlance = 25 * time.Microsecond
	// After glances in vain, up to this many calls make none.
	maxSkipped = 255
)

// glances spaces out the glances that do not pay. Updates may race: it only steers.
type glances struct{ skip, pause atomic.Int32 }

func (g *glances) due() bool { return g.skip.Load() <= 0 || g.skip.Add(-1) < 0 }

func (g *glances) learn(paid bool) {
	pause := int32(0)
	if !paid {
		pause = min(2*g.pause.Load()+1, maxSkipped)
	}
	g.pause.Store(pause)
	g.skip.Store(pause)
}

// Done returns a channel that is closed once c is finished. Whoever selects on it cannot
// poll, so one goroutine does that for all of them.
func (p *Progress) Done(c *Completion) <-chan struct{} {
	if !p.pinned && c.state.Load() == 0 && p.selected.Load() == 0 && !p.Crowded() && p.glances.due() {
		p.glance(c)
	}
	done := p.open(c)
	if !c.mark(selectedBit, &p.selected) {
		<-done // Finish is about to close it
	} else if !p.pinned && !p.assisting.Swap(true) {
		go p.assist()
	}
	return done
}

// glance polls briefly, since an operation that ends before the select spares two switches of goroutine,
// for each of which Go wakes a thread. It never yields, since the select may have other cases.
func (p *Progress) glance(c *Completion) {
	for began := now(); !c.Finished() && now()-began < maxGlance; {
		p.help(c)
	}
	p.glances.learn(c.Finished())
	p.leave()
}

func (p *Progress) assist() {
	nobodySelects := func() bool { return p.selected.Load() == 0 }
	for p.enlist() {
		began := now()
		idleSince := p.spin(context.Background(), nil, nobodySelects)
		p.dismiss()
		if !nobodySelects() && now()-idleSince > p.patience.limit() {
			break
		}
		p.patience.learn(now() - began)
		if p.assisting.Store(false); nobodySelects() || p.assisting.Swap(true) {
			p.leave()
			return
		}
	}
	p.assisting.Store(false)
	p.handOver()
}
