package main

import (
	"context"
)

// detection is a gauge: the message rate with a peer timeout so short that its checks run all the
// time, divided by the rate with one so long that they never do.
type detection transport

func (detection) unit() string         { return "× the rate without" }
func (detection) rounds(asked int) int { return asked }

func (d detection) read(ctx context.Context, weft weftRunner) (float64, error) {
	const keen, never = "100ms", "1h"
	rates := map[string]float64{}
	for _, timeout := range []string{keen, never, never, keen} { // so that a drift of the host cancels out
		weft.extra = []string{"WEFT_PEER_TIMEOUT=" + timeout}
		rate, err := weft.run(ctx, workload{transport(d), tagRate, 8})
		if err != nil {
			return 0, err
		}
		rates[timeout] += rate
	}
	return rates[keen] / rates[never], nil
}
