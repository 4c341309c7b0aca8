package link

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

// The ways in which traffic is counted.
const (
	Inline = iota
	Pushed
	Rendezvous
	Puts
	Gets
	Atomics
	ways
)

// Count is so many operations, of so many bytes in all.
type Count struct{ Messages, Bytes uint64 }

func (c *Count) add(bytes int) { c.Messages, c.Bytes = c.Messages+1, c.Bytes+uint64(bytes) }

// merge stops at the top, since a peer may claim any length and a counter must never wrap.
func (c *Count) merge(other Count) {
	c.Messages += other.Messages
	c.Bytes = min(c.Bytes+min(other.Bytes, math.MaxInt64), math.MaxInt64)
}

// Traffic is what one side has begun, counted with its first frame.
type Traffic [ways]Count

func (t *Traffic) announced(manner wire.Manner, length int) {
	if manner&wire.Pushed != 0 {
		t[Pushed].merge(Count{1, uint64(length)})
	} else {
		t[Rendezvous].merge(Count{1, uint64(length)})
	}
}

func (t *Traffic) accessed(frame *wire.Access) {
	switch frame.Kind {
	case wire.KindPut:
		t[Puts].merge(Count{1, frame.Length})
	case wire.KindGet:
		t[Gets].merge(Count{1, frame.Length})
	case wire.KindAtomic:
		t[Atomics].add(int(frame.Width))
	}
}

// Counters only rise.
type Counters struct {
	Sent, Received    Traffic
	Stalls, Fallbacks uint64
}

// Add adds other to c.
func (c *Counters) Add(other Counters) {
	for way := range ways {
		c.Sent[way].merge(other.Sent[way])
		c.Received[way].merge(other.Received[way])
	}
	c.Stalls, c.Fallbacks = c.Stalls+other.Stalls, c.Fallbacks+other.Fallbacks
}

// counters runs under the baton.
func (l *Link) counters() Counters {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	c := Counters{Sent: l.out.traffic, Received: l.in.traffic, Stalls: l.out.stalls}
	for _, f := range l.fallbacks() {
		c.Fallbacks += f.Count
	}
	return c
}

// Fallback is a faster way that did not work, how often, and why it last did not.
type Fallback = transport.Fallback

// fallbacks runs under the baton.
func (l *Link) fallbacks() []Fallback {
	if l.device == nil {
		return slices.Clone(l.in.fallbacks)
	}
	return slices.Concat(l.in.fallbacks, l.device.Report().Fallbacks)
}

// FellBack records a fallback. From is one of a few texts of this side's choosing.
func (l *Link) FellBack(from, reason string) {
	l.progress.Lock()
	defer l.progress.Unlock()
	l.fellBack(from, reason)
}

func (l *Link) fellBack(from, reason string) {
	if l.in.err != nil { // the hub has taken the link's final counts
		return
	}
	i := slices.IndexFunc(l.in.fallbacks, func(f Fallback) bool { return f.From == from })
	if i < 0 {
		i, l.in.fallbacks = len(l.in.fallbacks), append(l.in.fallbacks, Fallback{From: from})
	}
	l.in.fallbacks[i].Reason = reason
	l.in.fallbacks[i].Count++
}
