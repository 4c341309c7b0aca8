package remote

import "time"

const (
	// A send this soon after the last write is part of a burst.
	burstGap = 2 * time.Microsecond
	// Waking the writer costs more than so many writes.
	unbatchedSends = 2
)

var epoch = time.Now()

func clock() time.Duration { return time.Since(epoch) }

// burst tells a lone message, which its sender writes at once, from a run that is worth batching.
type burst struct {
	sends     int
	lastWrite time.Duration
}

func (b *burst) continues(now time.Duration) bool {
	if now-b.lastWrite > burstGap {
		b.sends = 0
	}
	b.sends++
	return b.sends > unbatchedSends
}
