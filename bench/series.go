package main

import "slices"

// series holds one figure for each round.
type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// over divides round by round, so that a slow spell of the host cancels out.
func (s series) over(divisors series) series {
	ratios := make(series, len(s))
	for round := range s {
		ratios[round] = s[round] / divisors[round]
	}
	return ratios
}
