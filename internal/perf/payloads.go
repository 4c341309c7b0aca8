package perf

import (
	"bytes"
	"fmt"
	"math/rand/v2"
)

// So many successive messages differ. A prime shares no factor with the length of any ring.
const distinctPayloads = 65521

// payloads are one side's buffers for a row.
//
// Both sides hold the same random bytes. When verifying, message i is the window of them that
// starts at i, so each differs from its neighbours at no cost to the sender.
type payloads struct {
	inbox  []byte // where messages land
	random []byte
	verify bool

	sent, received uint64
	mismatch       error // the first
}

func newPayloads(size int, verify bool) payloads {
	p := payloads{inbox: make([]byte, size), random: make([]byte, size+distinctPayloads), verify: verify}
	source := rand.NewChaCha8([32]byte{})
	_, _ = source.Read(p.random)
	_, _ = source.Read(p.inbox) // faults its pages in before any clock runs
	return p
}

// next returns the next message to send.
func (p *payloads) next() []byte {
	if !p.verify {
		return p.random[:len(p.inbox)]
	}
	p.sent++
	return p.window(p.sent)
}

// check notes a wrong message, and lets the batch go on so that both sides stay in step.
func (p *payloads) check(got []byte) {
	if p.verify {
		p.compare(got)
	}
}

func (p *payloads) compare(got []byte) {
	p.received++
	if p.mismatch == nil && !bytes.Equal(got, p.window(p.received)) {
		p.mismatch = fmt.Errorf("message %d, of %d bytes, is not what was sent", p.received, len(got))
	}
}

func (p *payloads) window(message uint64) []byte {
	return p.random[message%distinctPayloads:][:len(p.inbox)]
}
