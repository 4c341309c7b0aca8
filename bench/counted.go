package main

import (
	"context"
	"time"
)

// A first run of each workload learns its speed, from at most so many messages and bytes.
const (
	pilotMessages = 20_000
	pilotBytes    = 128 << 20

	rdmaPilotDivisor = 10 // an emulated device takes a hundred times as long

	// A program's warm-up is a share of its count, and must touch its buffers more than once.
	leastCount = 6
)

// counted is a runner for a program that takes a number of iterations, and no time limit.
type counted struct {
	once  func(ctx context.Context, w workload, count int) (reading, error)
	rates map[workload]float64 // iterations a second
}

func (c counted) run(ctx context.Context, w workload, duration time.Duration) (float64, error) {
	if c.rates[w] == 0 {
		count := min(pilotMessages, pilotBytes/max(w.size, 1))
		if w.transport == rdma {
			count /= rdmaPilotDivisor
		}
		if _, err := c.runCount(ctx, w, max(count, 1)); err != nil {
			return 0, err
		}
	}
	got, err := c.runCount(ctx, w, max(int(c.rates[w]*duration.Seconds()), leastCount))
	return w.figure(got), err
}

// runCount also sizes the workload's next run.
func (c counted) runCount(ctx context.Context, w workload, count int) (reading, error) {
	got, err := c.once(ctx, w, count)
	if err != nil {
		return reading{}, err
	}
	c.rates[w] = got.messagesPerSecond
	if t := w.test.bare(); t == tagLatency || t == activeLatency {
		c.rates[w] /= 2 // each has a message either way
	}
	return got, nil
}
