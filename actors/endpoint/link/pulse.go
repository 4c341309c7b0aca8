package link

import "github.com/weft/weft/wire"

// Pulse is a link's signs of life, for its actor to compare with earlier ones.
type Pulse struct {
	Heard  uint64 // rises with everything that the peer sends
	Moved  uint64 // rises with the payload of large messages
	Moving bool   // some receive waits for such a payload

	Stalls  uint64 // how often sends have had to wait behind unmatched messages
	Stalled bool   // they would now
}

// Pulse reads the link's signs of life.
func (l *Link) Pulse() Pulse {
	l.lockBoth()
	defer l.unlockBoth()
	return Pulse{Stalls: l.out.stalls, Stalled: l.main.balance.Tight(), Heard: l.in.heard, Moved: l.in.moved, Moving: l.in.moving > 0}
}

// Rest gives back the memory and credit of a link that has sent nothing since the last call.
func (l *Link) Rest() {
	l.lockBoth()
	defer l.unlockBoth()
	out := &l.out
	busy := out.restedAt != out.serial || !out.streams.Empty() || out.staged.len() > 0
	if out.restedAt = out.serial; busy || out.phase == ended {
		return
	}
	l.lane.Rest()
	out.staged.free(&l.hub.staged)
	if len(out.announced) == 0 {
		out.announced = nil
	}
	if len(l.in.transfers) == 0 {
		l.in.transfers = nil
	}
	if spare := l.main.balance.Waive(); spare > 0 {
		l.control(wire.Waive{Space: l.main.number, Bytes: uint64(spare)}.Append(out.head[:0]))
	}
}
