package main

import "time"

// effort is how often a row runs, and for how long each time.
type effort struct {
	rounds   int
	duration time.Duration
}

// forWorkload gives brief workloads many short rounds. A virtual machine's speed changes every few
// seconds, and the two sides of a ratio must mostly fall between two changes.
func (e effort) forWorkload(w workload) effort {
	if !w.isBrief() {
		return e
	}
	return effort{3 * e.rounds, max(e.duration/4, 1)}
}

func (e effort) atMost(rounds int) effort { return effort{min(e.rounds, rounds), e.duration} }
