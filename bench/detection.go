package main

import (
	"context"
)

// detection is a gauge: the message rate with a peer timeout so short that its checks run all the
// time, divided by the rate with one so long that they never do.
type detection transport

func (detection) unit() string               { return "× the rate without" }
func (detection) effort(asked effort) effort { return asked.forWorkload(workload{test: tagRate}) }

func (d detection) read(ctx context.Context, weft weftRunner) (float64, error) {
	const keen, never = "100ms", "1h"
	rates := map[setting]float64{}
	for _, timeout := range []setting{keen, never, never, keen} { // so that a drift of the host cancels out
		rate, err := workload{transport(d), tagRate.with("WEFT_PEER_TIMEOUT=" + timeout), 8}.read(ctx, weft)
		if err != nil {
			return 0, err
		}
		rates[timeout] += rate
	}
	return rates[keen] / rates[never], nil
}
