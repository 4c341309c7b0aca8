package link

import (
	"slices"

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

// Traffic is what one side has begun, counted with its first frame.
type Traffic [ways]Count

func (t *Traffic) announced(manner wire.Manner, length int) {
	if manner&wire.Pushed != 0 {
		t[Pushed].add(length)
	} else {
		t[Rendezvous].add(length)
	}
}

func (t *Traffic) accessed(frame *wire.Access) {
	switch frame.Kind {
	case wire.KindPut:
		t[Puts].add(int(frame.Length))
	case wire.KindGet:
		t[Gets].add(int(frame.Length))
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
		c.Sent[way].Messages += other.Sent[way].Messages
		c.Sent[way].Bytes += other.Sent[way].Bytes
		c.Received[way].Messages += other.Received[way].Messages
		c.Received[way].Bytes += other.Received[way].Bytes
	}
	c.Stalls, c.Fallbacks = c.Stalls+other.Stalls, c.Fallbacks+other.Fallbacks
}

// counters runs under the baton.
func (l *Link) counters() Counters {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	c := Counters{Sent: l.out.traffic, Received: l.in.traffic, Stalls: l.out.stalls}
	for _, f := range l.in.fallbacks {
		c.Fallbacks += f.Count
	}
	return c
}

// Fallback is a faster way that did not work, how often, and why it last did not.
type Fallback struct {
	From, Reason string
	Count        uint64
}

// FellBack records a fallback. From is one of a few texts of this side's choosing.
func (l *Link) FellBack(from, reason string) {
	l.progress.Lock()
	defer l.progress.Unlock()
	l.fellBack(from, reason)
}

func (l *Link) fellBack(from, reason string) {
	i := slices.IndexFunc(l.in.fallbacks, func(f Fallback) bool { return f.From == from })
	if i < 0 {
		i, l.in.fallbacks = len(l.in.fallbacks), append(l.in.fallbacks, Fallback{From: from})
	}
	l.in.fallbacks[i].Reason = reason
	l.in.fallbacks[i].Count++
}
