package link

import (
	"cmp"
	"net"
	"time"

	"github.com/weft/weft/internal/cost"
	"github.com/weft/weft/internal/guard"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/runtime"
)

// Wiring is a lane, and the connection that it came from.
type Wiring struct {
	Lane          transport.Lane
	Local, Remote net.Addr
	Identity      guard.Identity // of a first lane's peer
}

// path is one lane of a link, with what is on its way in and out. The first carries every kind
// of frame; the others, the rails, only fragments.
type path struct {
	link          *Link
	number        uint64
	lane          transport.Lane
	traits        transport.Traits
	local, remote net.Addr
	slot          *runtime.Slot

	// Guarded by the baton.
	landing  landing
	put      putSink
	landed   uint64 // counted fragments that have arrived whole
	received uint64 // bytes of all fragments and pulls

	// Guarded by the send lock.
	lent      *outgoing  // whose last fragment the lane still needs
	flight    []fragment // counted, and not yet acknowledged
	flying    int        // their bytes
	acked     uint64
	carried   uint64 // bytes of all fragments
	gauge     cost.Gauge
	busySince time.Time // since when the flight has been unmeasured
	benchedAt time.Time // when it was found too slow; zero if it is not
	retired   bool      // it takes no more fragments
}

// attach starts to poll source for the lane. It runs under both locks.
func (p *path) attach(l *Link, wiring Wiring, source runtime.Source) error {
	settings := l.hub.settings
	p.link, p.lane, p.traits, p.local, p.remote = l, wiring.Lane, wiring.Lane.Traits(), wiring.Local, wiring.Remote
	if settings.FragmentSize > 0 {
		p.traits.Fragment = min(p.traits.Fragment, settings.FragmentSize)
	}
	p.traits.Overhead = cmp.Or(settings.Overhead.For(p.traits.Device, p.traits.Transport), p.traits.Overhead)
	given := float64(settings.Bandwidth.For(p.traits.Device, p.traits.Transport))
	p.gauge = cost.Gauge{Bandwidth: cmp.Or(given, p.traits.Bandwidth), Fixed: given > 0}

	p.slot = l.progress.Add(source, p.traits.Syscalls)
	err := p.lane.Attach(p.slot)
	if err != nil {
		p.slot.Remove()
	}
	return err
}

// paths yields the lanes that are open. It runs under the send lock.
func (l *Link) paths(yield func(*path) bool) {
	if !yield(&l.path) {
		return
	}
	for _, r := range l.rails {
		if !r.closed && !yield(&r.path) {
			return
		}
	}
}
