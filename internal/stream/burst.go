package stream

import "time"

const (
	// Frames this close together, with nothing heard between them, form a burst.
	burstGap = 5 * time.Microsecond
	// Holding a frame wakes the progress loop, which costs more than these few writes.
	unheldFrames = 3
	// A frame that lay this long was left for the loop: its sender had gone on to compute.
	leftFor = 100 * time.Microsecond
	// The loop may have to wait for a core, so such a sender's next burst is held only once it
	// has lasted this long.
	reluctance = time.Millisecond
)

// burst decides which frames may wait for a later write.
type burst struct {
	frames      int
	began, last time.Duration // last is of a frame, or of the write that took it
	holding     bool
	reluctant   bool
}

// holds takes a new frame. If others are queued already, it joins them.
func (b *burst) holds(now time.Duration, queued, heard bool) bool {
	if pause := now - b.last; !queued && (heard || pause > burstGap) {
		b.frames, b.began = 0, now
		b.reluctant = b.reluctant && (!heard || pause > leftFor) // or else it waits for answers by now
	}
	b.frames, b.last = b.frames+1, now
	b.reluctant = b.reluctant && now-b.began < reluctance
	b.holding = queued || b.frames > unheldFrames && !b.reluctant
	return b.holding
}

// written says that all frames have left.
func (b *burst) written(now time.Duration) {
	b.reluctant = b.reluctant || b.holding && now-b.last > leftFor
	b.holding, b.last = false, now
}
