package main

import (
	"context"
	"errors"
	"io"
	"syscall"
	"time"

	"github.com/weft/weft"
)

const (
	settleTime = 200 * time.Millisecond
	idleTime   = 2 * time.Second
)

// idleCPUPercent is the share of a core that the process uses while a receive waits in vain.
func idleCPUPercent(ctx context.Context, peer *weft.Endpoint, _ io.Reader) (float64, error) {
	if _, err := peer.Recv(ctx, weft.Exact(tag), nil); err != nil {
		return 0, err
	}
	waiting := peer.StartRecv(ctx, weft.Exact(tag), weft.Bytes(nil))
	defer waiting.Cancel()
	time.Sleep(settleTime)

	start := time.Now()
	before, errBefore := cpuTime()
	time.Sleep(idleTime)
	after, errAfter := cpuTime()
	return 100 * float64(after-before) / float64(time.Since(start)), errors.Join(errBefore, errAfter)
}

// greet makes the worker busy once, so that it has to fall asleep by itself.
func greet(ctx context.Context, peer *weft.Endpoint, _ int) error { return peer.Send(ctx, tag, nil) }

func cpuTime() (time.Duration, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}
