//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

// Credit is counted in records. A sender may always have baseWindow of them unread; a busy one is
// lent more, and waives that once it is idle.
const (
	baseWindow = 2
	maxWindow  = 32
	widening   = 4
)

// before compares counters that wrap.
func before(a, b uint32) bool { return int32(a-b) < 0 }

// sendWindow is a sender's account of its records: acked ≤ posted ≤ next.
type sendWindow struct {
	acked, posted, next uint32
	limit               uint32
	// Limits that were told before the record with this number was read have been waived.
	waivedAt uint32
	waiving  bool
}

func (w *sendWindow) hasSlot() bool { return w.next-w.acked < maxWindow }

func (w *sendWindow) mayPost() bool { return w.posted != w.next && before(w.posted, w.limit) }

// spare reports whether the sender has more credit than one at rest.
func (w *sendWindow) spare() bool { return before(w.next+baseWindow, w.limit) }

// waive follows the posting of a waiver.
func (w *sendWindow) waive() {
	if before(w.posted+baseWindow, w.limit) {
		w.limit = w.posted + baseWindow
	}
	w.waivedAt, w.waiving = w.posted, true
}

// hear takes a header's counters, which may be older than some that were heard before. It
// reports false if they acknowledge what was never sent.
func (w *sendWindow) hear(acked, limit uint32) bool {
	if before(w.posted, acked) {
		return false
	}
	if before(w.acked, acked) {
		w.acked = acked
	}
	// A header is overtaken by a window of records at most, so after that none is old enough.
	w.waiving = w.waiving && before(acked, w.waivedAt+2*maxWindow)
	if rest := w.waivedAt + baseWindow; w.waiving && before(acked, w.waivedAt) && before(rest, limit) {
		limit = rest
	}
	if before(w.limit, limit) {
		w.limit = limit
	}
	return true
}

// rewind has all from acked on sent again.
func (w *sendWindow) rewind(acked, limit uint32) bool {
	if before(acked, w.acked) || before(w.posted, acked) {
		return false
	}
	*w = sendWindow{acked: acked, posted: acked, next: w.next, limit: limit}
	return true
}

// receiveWindow is a receiver's.
type receiveWindow struct {
	next, told uint32 // told is next as the sender last heard it
	width      uint32
}

// pressing reports whether the sender must hear how far the receiver has come, lest it stall.
func (w *receiveWindow) pressing() bool { return w.next-w.told >= max(w.width/2, baseWindow) }

// wider returns the width to lend a sender who presses.
func (w *receiveWindow) wider() uint32 { return min(w.width*widening, maxWindow) }

// A note takes a receive buffer too, so a side may have only maxNotes unacknowledged. The last is
// kept for acknowledging two of the peer's: so neither can block the other, and the exchange dies down.
const maxNotes = 3

// noteAccount counts the notes on one carrier.
type noteAccount struct {
	sent, acked uint8
	heard, told uint8
}

func (n *noteAccount) owes() bool { return n.heard-n.told >= maxNotes-1 }

func (n *noteAccount) maySend() bool {
	return n.sent-n.acked < maxNotes-1 || n.sent-n.acked < maxNotes && n.owes()
}

func (n *noteAccount) hear(acked uint8) {
	if acked-n.acked <= n.sent-n.acked { // or else it is old
		n.acked = acked
	}
}
