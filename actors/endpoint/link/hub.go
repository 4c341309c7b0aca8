package link

import (
	"sync/atomic"

	"github.com/weft/weft/internal/chain"
	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/credit"
	"github.com/weft/weft/internal/match"
	"github.com/weft/weft/runtime"
)

// Hub is what one worker's links share: matching, and the memory for unmatched messages.
type Hub struct {
	progress *runtime.Progress
	settings *config.Settings
	lastLink atomic.Uint64
	staged   atomic.Int64  // what links have staged beyond their own share
	dropped  chan struct{} // closed by Discard

	// Guarded by the baton.
	main      Space
	pool      credit.Pool
	tight     chain.List[Flow] // told to keep their payloads, until the pool has room again
	err       error            // for receives from any peer that find no message
	discarded bool             // nothing that arrived is receivable any more
}

// NewHub returns a worker's hub.
func NewHub(progress *runtime.Progress, settings *config.Settings) *Hub {
	h := &Hub{progress: progress, settings: settings, dropped: make(chan struct{}), pool: credit.Pool{Size: credit.DefaultPool}}
	h.main.hub = h
	return h
}

// Main returns the inbox for messages from any peer in the default space.
func (h *Hub) Main() Inbox { return Inbox{space: &h.main} }

// End fails the receives from any peer with err, once every link has ended. What has arrived
// stays receivable.
func (h *Hub) End(err error) {
	h.progress.Lock()
	defer h.progress.Unlock()
	if h.err == nil {
		h.err = err
	}
	h.main.failReceives(match.AnyPeer, h.err)
}

// Discard drops all unmatched messages. It follows End.
func (h *Hub) Discard() {
	h.progress.Lock()
	defer h.progress.Unlock()
	if !h.discarded {
		h.discarded = true
		close(h.dropped)
	}
	h.main.discard(match.AnyPeer)
}

// relieve lets senders send payloads again, as far as the pool now allows.
func (h *Hub) relieve() {
	for f := h.tight.Front(); f != nil && !h.pool.Short(); f = h.tight.Front() {
		if f.grant(); f == h.tight.Front() {
			return
		}
	}
}
