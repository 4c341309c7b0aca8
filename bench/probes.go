package main

import (
	"context"
	"strconv"
	"strings"
)

// Probes take seconds each, and their figures vary far less than times do.
const maxProbeRounds = 3

// probe is a run of the program in ./probe, which prints one figure.
type probe struct {
	transport transport
	args      []string
	printedIn string
}

func allocations(t transport) probe { return probe{t, []string{"allocations"}, "a call"} }
func idleCPU(t transport) probe     { return probe{t, []string{"idle"}, "% of a core"} }

func floodedMemory(t transport, size int) probe {
	return probe{t, []string{"-size", strconv.Itoa(size), "flood"}, "MiB"}
}

func (p probe) unit() string       { return p.printedIn }
func (probe) rounds(asked int) int { return min(asked, maxProbeRounds) }

func (p probe) read(ctx context.Context, weft weftRunner) (float64, error) {
	printed, err := output(ctx, weft.settings(p.transport), weft.program("probe"), p.args...)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(printed), 64)
}
