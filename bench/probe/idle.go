package main

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/weft/weft"
)

const (
	settleTime = 200 * time.Millisecond
	idleTime   = 2 * time.Second
)

// idleCPUPercent is the share of a core that the process uses while a receive waits in vain.
func idleCPUPercent(ctx context.Context, r *rig) (float64, error) {
	if _, err := r.peer.Recv(ctx, weft.Exact(tag), nil); err != nil {
		return 0, err
	}
	waiting := r.peer.StartRecv(ctx, weft.Exact(tag), weft.Bytes(nil))
	defer waiting.Cancel()
	return cpuPercent(idleTime)
}

// cpuPercent is the share of a core that the process uses in a window, once it has settled.
func cpuPercent(window time.Duration) (float64, error) {
	time.Sleep(settleTime)
	start := time.Now()
	before, errBefore := cpuTime()
	time.Sleep(window)
	after, errAfter := cpuTime()
	return 100 * float64(after-before) / float64(time.Since(start)), errors.Join(errBefore, errAfter)
}

// greet makes the worker busy once, so that it has to fall asleep by itself.
func greet(ctx context.Context, r *rig) error { return r.peer.Send(ctx, tag, nil) }

func cpuTime() (time.Duration, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}
