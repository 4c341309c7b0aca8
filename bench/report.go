package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// printComparisons prints one table for each peer.
func printComparisons(out io.Writer, results []comparisonResult) {
	var peers []string
	for _, r := range results {
		if !slices.Contains(peers, r.peer.name) {
			peers = append(peers, r.peer.name)
		}
	}
	for _, peer := range peers {
		printHeader(out, "Row", "Progress", "weft", peer, "Ratio (lowest–highest)", "Target", "Met")
		for _, mode := range modes {
			for _, r := range results {
				if r.peer.name != peer || !r.target.holdsIn(mode) {
					continue
				}
				unit, ratios := " "+r.workload.unit(), r.weft[mode].over(r.theirs)
				times := "×"
				if r.target.inverse {
					ratios, times = r.theirs.over(r.weft[mode]), "× faster"
				}
				bound, met := "–", "–"
				if r.target.metBy != nil {
					bound, met = r.target.text+times, verdict(r.target, ratios)
				}
				printRow(out, r.name, mode.String(), rounded(r.weft[mode].median())+unit, rounded(r.theirs.median())+unit,
					withSpread(ratios, times), bound, met)
			}
		}
		fmt.Fprintln(out)
	}
}

// printTunings lists the options that peers have chosen.
func printTunings(out io.Writer, rows []comparison, peers map[string]runner) {
	var list strings.Builder
	for _, row := range rows {
		if tuned, ok := peers[row.peer.name].(tunedRunner); ok {
			fmt.Fprintf(&list, "- %s: %s.\n", row.name, tuned.tuning(row.workload))
		}
	}
	if list.Len() > 0 {
		fmt.Fprintf(out, "The peer's fastest options:\n\n%s\n", &list)
	}
}

func printLimits(out io.Writer, results []limitResult) {
	if len(results) == 0 {
		return
	}
	printHeader(out, "Row", "Progress", "weft (lowest–highest)", "Target", "Met")
	for _, mode := range modes {
		for _, r := range results {
			if !r.target.holdsIn(mode) {
				continue
			}
			unit := " " + r.gauge.unit()
			if r.skipped != nil {
				printRow(out, r.name, mode.String(), "not run: "+r.skipped.Error(), r.target.text+unit, "–")
				continue
			}
			printRow(out, r.name, mode.String(), withSpread(r.weft[mode], unit), r.target.text+unit, verdict(r.target, r.weft[mode]))
		}
	}
	fmt.Fprintln(out)
}

func printHeader(out io.Writer, titles ...string) {
	printRow(out, titles...)
	fmt.Fprintln(out, strings.Repeat("|---", len(titles))+"|")
}

func printRow(out io.Writer, cells ...string) {
	fmt.Fprintln(out, "|", strings.Join(cells, " | "), "|")
}

func verdict(t target, s series) string {
	if t.metBy(s.median()) {
		return "yes"
	}
	return "**no**"
}

func withSpread(s series, unit string) string {
	return fmt.Sprintf("%s%s (%s–%s)", rounded(s.median()), unit, rounded(slices.Min(s)), rounded(slices.Max(s)))
}

// rounded keeps three significant digits, and never uses an exponent.
func rounded(value float64) string {
	if value == 0 {
		return "0"
	}
	return strconv.FormatFloat(value, 'f', max(2-int(math.Floor(math.Log10(value))), 0), 64)
}
