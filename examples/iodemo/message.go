package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
)

const (
	maxMessage = 4 << 20
	regionSize = 256 << 10
)

var (
	errCorrupt   = errors.New("corrupt message")
	errRepeated  = errors.New("repeated message")
	errReordered = errors.New("reordered or skipped message")
	errLost      = errors.New("lost message")
	errHang      = errors.New("hang")
	errGrowth    = errors.New("not flat")
)

// sessionID names one connection, from its dial to its end.
type sessionID uint64

// kind tells a session's sequences of messages apart.
type kind uint64

const (
	request kind = iota
	reply
	active
	put
)

var kindNames = [...]string{"request", "reply", "active message", "put"}

// noise is the same in every process. Each payload is a stretch of it, so a check costs one comparison.
var noise = sync.OnceValue(func() []byte {
	p := make([]byte, maxMessage+1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return p
})

// sequence is a session's messages of one kind. Both sides derive each one from its number.
type sequence struct {
	session sessionID
	kind    kind
	next    uint64
}

// payload returns what message number holds, which must not be changed.
func (s *sequence) payload(number uint64) []byte {
	dice := rand.New(rand.NewPCG(uint64(s.session), number<<2|uint64(s.kind))) //nolint:gosec // both sides must roll alike
	size := dice.IntN(1 << dice.IntN(18))
	switch {
	case s.kind == put:
		size = dice.IntN(regionSize >> dice.IntN(16))
	case dice.IntN(16) == 0:
		size = dice.IntN(maxMessage >> dice.IntN(5))
	}
	return noise()[dice.IntN(1<<20):][:size]
}

// produce returns the next message, as a copy that the sender wipes as soon as weft gives it back.
func (s *sequence) produce() (number uint64, data []byte) {
	s.next++
	return s.next - 1, bytes.Clone(s.payload(s.next - 1))
}

// verify takes a message that has arrived, if it is the next one and intact.
func (s *sequence) verify(number uint64, data []byte) error {
	var problem error
	switch {
	case number < s.next:
		problem = errRepeated
	case number > s.next:
		problem = errReordered
	case !bytes.Equal(data, s.payload(number)):
		problem = errCorrupt
	default:
		s.next++
		return nil
	}
	return fmt.Errorf("%w: session %x got %s %d of %d bytes, and expected %d of %d bytes",
		problem, s.session, kindNames[s.kind], number, len(data), s.next, len(s.payload(s.next)))
}
