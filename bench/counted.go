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
)

// counted is a runner for a program that takes a number of iterations, and no time limit.
type counted struct {
	once     func(ctx context.Context, w workload, count int) (reading, error)
	duration time.Duration
	counts   map[workload]int // what fills duration
}

func (c counted) run(ctx context.Context, w workload) (float64, error) {
	if c.counts[w] == 0 {
		count := min(pilotMessages, pilotBytes/max(w.size, 1))
		if w.transport == rdma {
			count /= rdmaPilotDivisor
		}
		if _, err := c.runCount(ctx, w, max(count, 1)); err != nil {
			return 0, err
		}
	}
	got, err := c.runCount(ctx, w, c.counts[w])
	return w.figure(got), err
}

// runCount also sizes the workload's next run.
func (c counted) runCount(ctx context.Context, w workload, count int) (reading, error) {
	got, err := c.once(ctx, w, count)
	if err != nil {
		return reading{}, err
	}
	iterations := got.messagesPerSecond * c.duration.Seconds()
	if w.test == tagLatency || w.test == activeLatency {
		iterations /= 2 // each has a message either way
	}
	c.counts[w] = max(int(iterations), 1)
	return got, nil
}
