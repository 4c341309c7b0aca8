package main

import (
	"context"
	"runtime"

	"github.com/weft/weft"
)

const (
	largestEager = 8 << 10
	roundTrips   = 4000 // to warm up, and as many again to count
)

// allocationsPerCall counts the whole process's allocations over a ping-pong of eager messages.
func allocationsPerCall(ctx context.Context, r *rig) (float64, error) {
	peer := r.peer
	buf := make([]byte, largestEager)
	if err := ping(ctx, peer, buf); err != nil {
		return 0, err
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := ping(ctx, peer, buf)
	runtime.ReadMemStats(&after)
	return float64(after.Mallocs-before.Mallocs) / (2 * roundTrips), err
}

func ping(ctx context.Context, peer *weft.Endpoint, buf []byte) error {
	sizes := [...]int{8, largestEager}
	for trip := range roundTrips {
		if err := peer.Send(ctx, tag, buf[:sizes[trip%len(sizes)]]); err != nil {
			return err
		}
		if _, err := peer.Recv(ctx, weft.Exact(tag), buf); err != nil {
			return err
		}
	}
	return nil
}

func echo(ctx context.Context, r *rig) error {
	peer := r.peer
	buf := make([]byte, largestEager)
	for range 2 * roundTrips {
		status, err := peer.Recv(ctx, weft.Exact(tag), buf)
		if err != nil {
			return err
		}
		if err := peer.Send(ctx, tag, buf[:status.Len]); err != nil {
			return err
		}
	}
	return nil
}
