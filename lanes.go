package weft

import (
	"net"
	"time"

	"github.com/weft/weft/actors/endpoint/link"
	"github.com/weft/weft/internal/cost"
)

// Lane describes one way between an endpoint and its peer.
type Lane struct {
	Transport     string
	Device        string // empty if it uses none
	Local, Remote net.Addr
	Latency       time.Duration // on the way
	Overhead      time.Duration // of both sides' work on a frame
	Bandwidth     float64       // in bytes a second
	Measured      bool          // Bandwidth comes from real transfers
	Dropped       bool          // it is too slow to get a share of them for now
	Carried       uint64        // bytes that it has sent in fragments
}

// Lanes describes the endpoint's lanes as they are now. The first carries all that is matched;
// any others join in the background, and share large transfers.
func (e *Endpoint) Lanes() (lanes []Lane) {
	for _, l := range e.link().Lanes() {
		lanes = append(lanes, Lane{l.Transport, l.Device, l.Local, l.Remote, l.Latency, l.Overhead, l.Bandwidth, l.Measured, l.Benched, l.Carried})
	}
	return lanes
}

// ProtocolRange says how messages of From to To bytes travel.
type ProtocolRange struct {
	From, To int
	Protocol string // "inline", "push", "rendezvous" or "striped"
}

// Protocols returns the endpoint's table as it is now, by rising size.
func (e *Endpoint) Protocols() (ranges []ProtocolRange) {
	from := 0
	for _, r := range e.link().Table() {
		ranges, from = append(ranges, ProtocolRange{from, r.UpTo, r.Protocol.String()}), r.UpTo+1
	}
	return ranges
}

// Estimate returns how long a message of size bytes should take to reach a receive that waits for it.
func (e *Endpoint) Estimate(size int) time.Duration {
	return e.link().Table().For(size).Time(max(size, 0))
}

// SendOption configures [Endpoint.StartSend].
type SendOption interface {
	applyToSend(link.SendOptions) link.SendOptions
}

type (
	synchronous struct{}
	goal        cost.Goal
)

// Synchronous makes a send of any size end only once a receive has matched it.
func Synchronous() SendOption { return synchronous{} }

// ForLatency has a message arrive as soon as it can, though that may cost its receiver a copy.
func ForLatency() SendOption { return goal(cost.Latency) }

// ForBandwidth has a message wait for its receive sooner than risk a copy.
func ForBandwidth() SendOption { return goal(cost.Bandwidth) }

func (synchronous) applyToSend(o link.SendOptions) link.SendOptions {
	o.Synchronous = true
	return o
}

func (g goal) applyToSend(o link.SendOptions) link.SendOptions {
	o.Goal = cost.Goal(g)
	return o
}

func sendOptions(opts []SendOption) (given link.SendOptions) {
	for _, opt := range opts {
		given = opt.applyToSend(given)
	}
	return given
}
