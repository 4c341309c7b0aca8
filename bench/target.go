package main

import (
	"fmt"
	"slices"
)

// target is a bound on a figure, or on a ratio to a peer's.
type target struct {
	text    string
	metBy   func(value float64) bool
	modes   []mode // that it holds for
	inverse bool   // the ratio is the peer's figure over weft's
}

// noTarget is for a ratio that is only recorded.
var noTarget = target{modes: []mode{auto}}

// inDefaultMode leaves pinned progress out.
func (t target) inDefaultMode() target {
	t.modes = []mode{auto}
	return t
}

func (t target) holdsIn(m mode) bool { return slices.Contains(t.modes, m) }

func atMost(bound float64) target {
	return target{fmt.Sprintf("≤ %g", bound), func(value float64) bool { return value <= bound }, modes[:], false}
}

func atLeast(bound float64) target {
	return target{fmt.Sprintf("≥ %g", bound), func(value float64) bool { return value >= bound }, modes[:], false}
}

// faster is for times, in the default mode.
func faster(factor float64) target {
	t := atLeast(factor).inDefaultMode()
	t.inverse = true
	return t
}

func under(bound float64) target {
	return target{fmt.Sprintf("< %g", bound), func(value float64) bool { return value < bound }, modes[:], false}
}
