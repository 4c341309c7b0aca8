package cost

import "time"

// The slower way gets one turn in so many, since what is faster changes: with the cores that
// the two sides are on, for one.
const retryEvery = 48

// Race chooses between two ways of doing the same work, 0 and 1, by how fast each has lately been.
type Race struct {
	pace  [2]float64 // time per byte; 0 until tried
	turns uint
}

// Next returns the way to take now.
func (r *Race) Next() int {
	r.turns++
	switch {
	case r.turns <= 4: // each twice, since a first try is cold
		return int(r.turns-1) / 2
	case r.turns%retryEvery == 0:
		return 1 - r.leader()
	}
	return r.leader()
}

func (r *Race) leader() int {
	if r.pace[1] != 0 && r.pace[1] < r.pace[0] {
		return 1
	}
	return 0
}

// Took records a result. Delays only ever add, so a fast one counts at once, and a slow one by degrees.
func (r *Race) Took(way, bytes int, d time.Duration) {
	pace, sample := &r.pace[way], float64(d)/float64(bytes)
	if *pace == 0 || sample < *pace {
		*pace = sample
	} else {
		*pace += (min(sample, 2**pace) - *pace) / 4
	}
}
