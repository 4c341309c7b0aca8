// Package cost chooses a protocol for each size of message. Each protocol costs
// fixed + perByte × size, and the lower envelope of those lines is an endpoint's table.
package cost

import (
	"math"
	"slices"
	"time"

	"github.com/weft/weft/wire"
)

// Protocol is a way for a message to travel.
type Protocol uint8

// The protocols, from the smallest messages' to the largest's.
const (
	Inline     Protocol = iota // in one frame
	Push                       // in fragments, without waiting for the receive
	Rendezvous                 // once matched
	Striped                    // once matched, over several lanes
)

func (p Protocol) String() string { return [...]string{"inline", "push", "rendezvous", "striped"}[p] }

// Goal is what a sender cares about.
type Goal uint8

// The goals.
const (
	Balanced Goal = iota
	Latency
	Bandwidth
	Goals // their number
)

// A pushed message that comes before its receive is copied once more. This is the share of
// that copy which each goal counts against pushing.
var recopied = [Goals]float64{Balanced: 0.3, Latency: 0.05, Bandwidth: 1}

const (
	// Of that second copy, into memory that must be allocated and cleared first.
	copyBandwidth = 8e9
	// What both sides spend on a rendezvous beside its frames, in seconds.
	rendezvousWork = 1.5e-6
	// Pushed payloads take the receiver's memory, so unless told otherwise larger ones wait.
	maxPush = 512 << 10
	// SlowFactor is how many times slower than the best a lane may be and still get fragments.
	SlowFactor = 4
	// Less than this is not worth cutting up.
	minStriped = 64 << 10
	// Auto in place of an eager limit leaves it to the model.
	Auto = -1
)

// Lane is what the model knows of a lane.
type Lane struct {
	Latency   time.Duration // on the way
	Overhead  time.Duration // of both sides' work on a frame
	Bandwidth float64       // in bytes a second
	Bound     bool          // if any lanes are, they alone carry large transfers
}

func (l Lane) trip() float64 { return (l.Latency + l.Overhead).Seconds() }

// Range is a row of a table.
type Range struct {
	UpTo     int // the largest size
	Protocol Protocol
	line
}

type line struct{ fixed, perByte float64 }

func (l line) at(size int) float64 { return l.fixed + l.perByte*float64(size) }

// Time returns how long a message should take from its send to the end of a waiting receive.
func (r Range) Time(size int) time.Duration {
	if nanoseconds := r.at(size) * float64(time.Second); nanoseconds < math.MaxInt64 {
		return time.Duration(nanoseconds)
	}
	return math.MaxInt64
}

// Table lists ranges by rising size. The last one reaches math.MaxInt.
type Table []Range

// For returns the range of size.
func (t Table) For(size int) Range {
	return t[slices.IndexFunc(t, func(r Range) bool { return size <= r.UpTo })]
}

// Limit returns the largest size that travels by p or a protocol for smaller messages, or -1.
func (t Table) Limit(p Protocol) int {
	limit := -1
	for _, r := range t {
		if r.Protocol <= p {
			limit = r.UpTo
		}
	}
	return limit
}

// Build returns the table for lanes, of which the first carries all that is matched.
// Messages up to eagerLimit, and no others, travel without waiting for their receive.
func Build(lanes []Lane, goal Goal, eagerLimit int) Table {
	return build(make(Table, 0, Striped+1), lanes, goal, eagerLimit) // inlined, so that the table can stay on the stack
}

func build(table Table, lanes []Lane, goal Goal, eagerLimit int) Table {
	first := lanes[0]
	eager := line{first.trip(), 1 / first.Bandwidth}
	rendezvous := line{3*first.trip() + rendezvousWork, eager.perByte}
	striped, several := stripe(lanes)
	stripedAbove := func(other line) int {
		if !first.Bound && slices.ContainsFunc(lanes, isBound) {
			return minStriped // whatever it costs
		}
		return max(crossing(other, striped), minStriped)
	}

	if eagerLimit == Auto {
		judged := line{eager.fixed, eager.perByte + recopied[goal]/copyBandwidth}
		eagerLimit = min(crossing(judged, rendezvous), maxPush)
		if several {
			eagerLimit = min(eagerLimit, stripedAbove(judged))
		}
		eagerLimit = max(eagerLimit, wire.MaxInline)
	}
	unstriped := math.MaxInt
	if several {
		unstriped = stripedAbove(rendezvous)
	}

	for _, r := range []Range{
		{min(eagerLimit, wire.MaxInline), Inline, eager},
		{eagerLimit, Push, eager},
		{unstriped, Rendezvous, rendezvous},
		{math.MaxInt, Striped, striped},
	} {
		if len(table) == 0 || r.UpTo > table[len(table)-1].UpTo {
			table = append(table, r)
		}
	}
	return table
}

func isBound(l Lane) bool { return l.Bound }

// stripe returns the cost of using the bound lanes or else all that are fast enough, and whether that is any but the first.
func stripe(lanes []Lane) (cost line, several bool) {
	var best, sum, slowestTrip float64
	for _, l := range lanes {
		best = max(best, l.Bandwidth)
	}
	anyBound := slices.ContainsFunc(lanes, isBound)
	for i, l := range lanes {
		if l.Bound || !anyBound && l.Bandwidth*SlowFactor >= best {
			sum, slowestTrip, several = sum+l.Bandwidth, max(slowestTrip, l.trip()), i > 0
		}
	}
	return line{3*lanes[0].trip() + rendezvousWork + slowestTrip, 1 / sum}, several
}

// crossing returns the largest size at which a costs no more than b, which starts higher.
func crossing(a, b line) int {
	size := (b.fixed - a.fixed) / (a.perByte - b.perByte)
	if a.perByte <= b.perByte || size >= math.MaxInt32 {
		return math.MaxInt
	}
	return int(size) &^ (1<<10 - 1)
}
