package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/weft/weft"
)

const (
	floodLength = 500_000
	steadyTime  = 500 * time.Millisecond // without growth, after which the flood has stalled
)

// floodedMebibytes is the peak resident memory of a process that receives nothing of a flood.
func floodedMebibytes(ctx context.Context, peer *weft.Endpoint, peerDone io.Reader) (float64, error) {
	if _, err := io.Copy(io.Discard, peerDone); err != nil {
		return 0, err
	}
	for previous := 0; ctx.Err() == nil; time.Sleep(steadyTime) {
		peak, err := peakResidentKiB()
		if err != nil {
			return 0, err
		}
		if peak == previous {
			_, err := peer.Claim(ctx, weft.Any()) // shows that the flood did get here
			return float64(peak) / 1024, err
		}
		previous = peak
	}
	return 0, ctx.Err()
}

// flood starts all its sends at once, since a blocking Send would stop at the first that waits.
func flood(ctx context.Context, peer *weft.Endpoint, size int) error {
	payload := make([]byte, size)
	_, _ = rand.Read(payload)
	for range floodLength {
		peer.StartSend(ctx, tag, weft.Bytes(payload))
	}
	return peer.Err()
}

// peakResidentKiB avoids getrusage, whose peak may be inherited from the parent process.
func peakResidentKiB() (peak int, err error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &peak); err != nil {
		return 0, fmt.Errorf("reading VmHWM in /proc/self/status: %w", err)
	}
	return peak, nil
}
