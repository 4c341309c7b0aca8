package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/weft/weft"
)

const (
	crowdSize      = 1000
	crowdProcesses = 4
	crowdWindow    = 15 * time.Second // in which the default peer timeout has each peer pinged
	crowdTurns     = 5
)

// amidCrowd takes a figure while the worker has its idle peers.
func amidCrowd(ctx context.Context, r *rig, figure func() (float64, error)) (float64, error) {
	for range crowdProcesses {
		idlers, err := r.start(ctx, "-idlers", strconv.Itoa(crowdSize/crowdProcesses))
		if err != nil {
			return 0, err
		}
		defer idlers.stop()
	}
	var crowd [crowdSize]*weft.Endpoint
	for i := range crowd {
		var err error
		if crowd[i], err = r.listener.Accept(ctx); err != nil {
			return 0, err
		}
	}
	taken, err := figure()
	for _, e := range crowd {
		err = errors.Join(err, e.Err(), e.Close())
	}
	return taken, err
}

// beIdlers connects workers that then do nothing. The process's end closes them.
func beIdlers(ctx context.Context, address string, count int) error {
	var parent *weft.Endpoint
	for range count {
		worker, err := weft.NewWorker()
		if err != nil {
			return err
		}
		if parent, err = worker.Dial(ctx, address); err != nil {
			return err
		}
	}
	stay(ctx, parent)
	return nil
}

func crowdCPUPercent(ctx context.Context, r *rig) (float64, error) {
	return amidCrowd(ctx, r, func() (float64, error) { return cpuPercent(crowdWindow) })
}

// crowdSlowdown is the time of a round trip beside the crowd, divided by that without.
// The crowd comes and goes several times, since the host's own speed varies more than the target allows.
func crowdSlowdown(ctx context.Context, r *rig) (float64, error) {
	timeTrips := func() (float64, error) { return roundTripSeconds(ctx, r.peer) }
	ratios := make([]float64, crowdTurns)
	for turn := range ratios {
		alone, errAlone := timeTrips()
		crowded, err := amidCrowd(ctx, r, timeTrips)
		if err = errors.Join(errAlone, err); err != nil {
			return 0, err
		}
		ratios[turn] = crowded / alone
	}
	return median(ratios), nil
}

func roundTripSeconds(ctx context.Context, peer *weft.Endpoint) (float64, error) {
	const window, batch = 300 * time.Millisecond, 1000
	time.Sleep(settleTime)
	buf, start, trips := make([]byte, 8), time.Now(), 0
	for ; time.Since(start) < window; trips += batch {
		if err := bounce(ctx, peer, buf, batch); err != nil {
			return 0, err
		}
	}
	return time.Since(start).Seconds() / float64(trips), nil
}
