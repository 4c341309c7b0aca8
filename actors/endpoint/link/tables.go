package link

import (
	"net"
	"slices"
	"time"

	"github.com/weft/weft/internal/cost"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/wire"
)

// limits are a table's boundaries, as the send path needs them.
type limits struct{ inline, push, unstriped int }

// buildTables applies the cost model to the lanes as they are now. It runs under the send lock.
func (l *Link) buildTables() {
	lanes := make([]cost.Lane, 0, 4)
	for p := range l.paths {
		if !p.retired {
			lanes = append(lanes, p.model())
		}
	}
	eager := l.hub.settings.EagerRemote
	if l.traits.SameHost {
		eager = l.hub.settings.EagerLocal
	}
	for goal := range cost.Goals {
		table := cost.Build(lanes, goal, eager)
		l.out.limits[goal] = limits{table.Limit(cost.Inline), table.Limit(cost.Push), table.Limit(cost.Rendezvous)}
		if goal == cost.Balanced {
			l.out.table = append(l.out.table[:0], table...)
		}
	}
}

// model describes p to the cost model. Until it is measured, it has its share of its device.
func (p *path) model() cost.Lane {
	sharing := 0.0
	for other := range p.link.paths {
		if other == p || other.traits.Device == p.traits.Device && (!p.gauge.Measured() || p.gauge.Fixed) {
			sharing++
		}
	}
	return cost.Lane{Latency: p.traits.Latency, Overhead: p.traits.Overhead, Bandwidth: p.gauge.Bandwidth / sharing, Bound: p.bound()}
}

// Table returns the protocol for each size of message.
func (l *Link) Table() cost.Table {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	return slices.Clone(l.out.table)
}

// LaneInfo describes a lane.
type LaneInfo struct {
	Transport, Device string
	Local, Remote     net.Addr
	cost.Lane
	Measured, Benched bool
	Carried, Received uint64
}

// Lanes describes the open lanes, the one that carries messages first.
func (l *Link) Lanes() []LaneInfo {
	l.lockBoth()
	defer l.unlockBoth()
	return l.lanes()
}

func (l *Link) lanes() (lanes []LaneInfo) {
	for p := range l.paths {
		lanes = append(lanes, LaneInfo{
			Transport: p.traits.Transport, Device: p.traits.Device, Local: p.local, Remote: p.remote,
			Lane: p.model(), Measured: p.gauge.Measured() && !p.gauge.Fixed, Benched: !p.benchedAt.IsZero(), Carried: p.carried, Received: p.received,
		})
	}
	if l.device != nil {
		return withRails(lanes[0], l.device.Report().Rails)
	}
	return lanes
}

// withRails lists the parts of a device's lane as lanes.
func withRails(whole LaneInfo, rails []transport.Rail) (lanes []LaneInfo) {
	for _, rail := range rails {
		part := whole
		part.Transport, part.Device, part.Benched = rail.Transport, rail.Device, rail.Down
		part.Carried, part.Received = whole.Carried+rail.Sent, whole.Received+rail.Received
		if len(rails) > 1 {
			part.Bandwidth, part.Measured = rail.Bandwidth, false
		}
		lanes, whole.Carried, whole.Received = append(lanes, part), 0, 0
	}
	return lanes
}

// measured takes the time of a message that had the first lane to itself. Only its receiver
// knows when it has really arrived, so it tells the sender. It runs under the baton.
func (l *Link) measured(bytes int, took time.Duration) {
	if l.in.gauge.Add(bytes, took) {
		rate := uint64(l.in.gauge.Bandwidth)
		l.replySignal(wire.KindRate, rate)
		l.onRate(rate) // most lanes are as fast in both directions
	}
}

func (l *Link) onRate(rate uint64) {
	l.out.mu.Lock()
	defer l.out.mu.Unlock()
	if len(l.rails) == 0 && l.gauge.Sample(float64(rate)) { // striping measures for itself
		l.buildTables()
	}
}
