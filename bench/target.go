package main

import "fmt"

// target is a bound on a figure, or on a ratio to a peer's.
type target struct {
	text    string
	metBy   func(value float64) bool
	inverse bool // the ratio is the peer's figure over weft's
}

// noTarget is for a ratio that is only recorded.
var noTarget target

func atMost(bound float64) target {
	return target{fmt.Sprintf("≤ %g", bound), func(value float64) bool { return value <= bound }, false}
}

func atLeast(bound float64) target {
	return target{fmt.Sprintf("≥ %g", bound), func(value float64) bool { return value >= bound }, false}
}

// faster is for times.
func faster(factor float64) target {
	t := atLeast(factor)
	t.inverse = true
	return t
}

func under(bound float64) target {
	return target{fmt.Sprintf("< %g", bound), func(value float64) bool { return value < bound }, false}
}

// judge returns the cells of a table's last three columns.
func (t target) judge(figures series, unit string) []string {
	switch {
	case t.metBy == nil:
		return []string{withSpread(figures, unit), "–", "–"}
	case t.metBy(figures.median()):
		return []string{withSpread(figures, unit), t.text + unit, "yes"}
	default:
		return []string{withSpread(figures, unit), t.text + unit, "**no**"}
	}
}
