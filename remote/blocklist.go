package remote

import (
	"maps"
	"slices"
	"sync"
)

// BlockList holds the ids of the actor systems that may not connect to a node.
// A system states its own id, so this is no access control.
type BlockList struct {
	mu      sync.Mutex
	members map[string]bool
}

// NewBlockList returns an empty list.
func NewBlockList() *BlockList { return &BlockList{} }

// Block refuses these systems' connections from now on. Those that they have stay open.
func (b *BlockList) Block(memberIDs ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.members == nil {
		b.members = map[string]bool{}
	}
	for _, id := range memberIDs {
		b.members[id] = true
	}
}

// IsBlocked reports whether a system is on the list.
func (b *BlockList) IsBlocked(memberID string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.members[memberID]
}

// BlockedMembers returns the list, sorted.
func (b *BlockList) BlockedMembers() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.members))
}

// Len returns the list's length.
func (b *BlockList) Len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.members)
}
