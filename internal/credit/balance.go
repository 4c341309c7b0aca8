package credit

import (
	"errors"

	"github.com/weft/weft/wire"
)

const (
	// Up to this size a payload costs about as much as its announcement, so it is never kept back.
	tinyPayload = 64
	maxBalance  = 1 << 30
)

// Balance is the sender's record of what it may spend in one space.
type Balance struct {
	left  int
	tight bool
}

// NewBalance returns the balance of a sender that has heard nothing yet.
func NewBalance() Balance { return Balance{left: own} }

// Inline reports whether a message of this length should travel with its payload.
func (b *Balance) Inline(length int) bool {
	return length <= tinyPayload || length <= wire.MaxInline && !b.tight
}

// Tight reports whether the receiver has said that it is short of memory.
func (b *Balance) Tight() bool { return b.tight }

// Pushable returns the longest payload that may follow its announcement now.
func (b *Balance) Pushable() int {
	if b.tight {
		return 0
	}
	return b.left - wire.Overhead
}

// Left returns what can be spent now.
func (b *Balance) Left() int { return b.left }

// Covers reports whether cost can be spent now.
func (b *Balance) Covers(cost int) bool { return cost <= b.left }

// Spend takes a cost that the balance covers.
func (b *Balance) Spend(cost int) { b.left -= cost }

// Add records a grant.
func (b *Balance) Add(grant wire.Credit) error {
	if grant.Bytes > uint64(maxBalance-b.left) {
		return errors.New("it granted more credit than any receiver has")
	}
	b.left, b.tight = b.left+int(grant.Bytes), grant.Tight
	return nil
}

// Waive gives up, and returns, all that was borrowed from the receiver's pool.
func (b *Balance) Waive() int {
	spare := max(b.left-own, 0)
	b.left -= spare
	return spare
}
