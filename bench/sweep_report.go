package main

import (
	"cmp"
	"slices"
	"strings"
)

// report has the verdict on the worst size, and a table of them all.
func (r sweepResult) report() result {
	titles := []string{"Test", "Size", "Chosen"}
	for _, rival := range r.forced {
		titles = append(titles, "`"+string(rival)+"`")
	}
	var table strings.Builder
	table.WriteString(tableHeader(append(titles, "Time over the best's (lowest–highest)")...))
	for _, point := range r.points {
		cells := []string{string(point.test), formatSize(point.size)}
		for _, turn := range append([]setting{chosen}, r.forced...) {
			cells = append(cells, rounded(point.figures[turn].median())+" "+point.unit())
		}
		table.WriteString(tableLine(append(cells, withSpread(point.slowdown(r.forced), "×"))...))
	}

	worst := slices.MaxFunc(r.points, func(a, b sweepPoint) int {
		return cmp.Compare(a.slowdown(r.forced).median(), b.slowdown(r.forced).median())
	})
	where := string(worst.test) + ", " + formatSize(worst.size)
	return result{cells: append([]string{where}, r.target.judge(worst.slowdown(r.forced), "×")...), details: table.String()}
}
