package main

import "fmt"

// target is a bound on a figure, or on a ratio to a peer's.
type target struct {
	text  string
	metBy func(value float64) bool
}

func atMost(bound float64) target {
	return target{fmt.Sprintf("≤ %g", bound), func(value float64) bool { return value <= bound }}
}

func atLeast(bound float64) target {
	return target{fmt.Sprintf("≥ %g", bound), func(value float64) bool { return value >= bound }}
}

func under(bound float64) target {
	return target{fmt.Sprintf("< %g", bound), func(value float64) bool { return value < bound }}
}
