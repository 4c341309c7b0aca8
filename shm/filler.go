//go:build linux && (amd64 || arm64) && !weft_portable

package shm

import (
	"time"

	"github.com/weft/weft/internal/cache"
	"github.com/weft/weft/internal/cost"
)

// The first way in the race. The second goes past the cache.
const intoCache = 0

// A way is kept for so many slots. The first lap finds them as the other way left them, and is not timed.
const stint = 3 * slotCount

// filler copies into bulk slots. Taking a slot's lines back from a reader that shares no cache with
// the writer is slower than writing to memory, so it times both ways and follows the faster.
type filler struct {
	race        cost.Race
	way, filled int // in this stint
	took        time.Duration
}

func (f *filler) fill(slot, bulk []byte) {
	if len(bulk) < slotSize {
		cache.Copy(slot, bulk)
		return
	}
	if f.filled == 0 {
		f.way, f.took = f.race.Next(), 0
	}
	began := time.Now()
	if f.way == intoCache {
		cache.Copy(slot, bulk)
	} else {
		cache.Stream(slot, bulk)
	}
	if f.filled++; f.filled > slotCount {
		f.took += time.Since(began)
	}
	if f.filled == stint {
		f.race.Took(f.way, (stint-slotCount)*slotSize, f.took)
		f.filled = 0
	}
}
