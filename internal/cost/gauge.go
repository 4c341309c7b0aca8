package cost

import "time"

const (
	// A sample covers at least this much busy time, so that one late wake-up does not decide it.
	sampleTime = 10 * time.Millisecond
	// After this many samples a gauge is trusted.
	settledAfter = 4
)

// Gauge is a lane's bandwidth: a guess, until transfers have been measured.
type Gauge struct {
	Bandwidth float64 // in bytes a second
	Fixed     bool    // it was set, and measuring does not change it

	samples int
	bytes   int
	busy    time.Duration
}

// Add records that moving so many bytes took so long, and reports whether Bandwidth has changed.
func (g *Gauge) Add(bytes int, took time.Duration) bool {
	g.bytes, g.busy = g.bytes+bytes, g.busy+took
	if g.busy < sampleTime {
		return false
	}
	sample := float64(g.bytes) / g.busy.Seconds()
	g.bytes, g.busy = 0, 0
	return g.Sample(sample)
}

// Sample is Add for a bandwidth that the peer has measured.
func (g *Gauge) Sample(bandwidth float64) bool {
	if g.Fixed {
		return false
	}
	g.samples++
	g.Bandwidth += (max(bandwidth, 1) - g.Bandwidth) / float64(min(g.samples, settledAfter))
	return true
}

// Measured reports whether Bandwidth is more than a guess.
func (g *Gauge) Measured() bool { return g.Fixed || g.samples > 0 }

// Settled reports whether Bandwidth is sure enough to drop a lane for.
func (g *Gauge) Settled() bool { return g.Fixed || g.samples >= settledAfter }

// Doubt makes the next samples count as the first, so that a dropped lane gets another chance.
func (g *Gauge) Doubt() { g.samples = min(g.samples, 1) }
