package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// print prints a table of every size, and then the verdict on the worst.
func (r sweepResult) print(out io.Writer) {
	titles := []string{"Test", "Size", "Chosen"}
	for _, rival := range r.forced {
		titles = append(titles, "`"+string(rival)+"`")
	}
	printHeader(out, append(titles, "Time over the best's (lowest–highest)")...)
	for _, point := range r.points {
		cells := []string{string(point.test), formatSize(point.size)}
		for _, turn := range append([]setting{chosen}, r.forced...) {
			cells = append(cells, rounded(point.figures[turn].median())+" "+point.unit())
		}
		printRow(out, append(cells, withSpread(point.slowdown(r.forced), "×"))...)
	}
	fmt.Fprintln(out)

	worst := slices.MaxFunc(r.points, func(a, b sweepPoint) int {
		return cmp.Compare(a.slowdown(r.forced).median(), b.slowdown(r.forced).median())
	})
	ratios := worst.slowdown(r.forced)
	printHeader(out, "Row", "Worst at", "Ratio (lowest–highest)", "Target", "Met")
	printRow(out, r.name, string(worst.test)+", "+formatSize(worst.size), withSpread(ratios, "×"), r.target.text+"×", verdict(r.target, ratios))
	fmt.Fprintln(out)
}

func formatSize(size int) string {
	switch {
	case size >= 1<<20:
		return fmt.Sprintf("%d MiB", size>>20)
	case size >= 1<<10:
		return fmt.Sprintf("%d KiB", size>>10)
	default:
		return fmt.Sprintf("%d B", size)
	}
}
