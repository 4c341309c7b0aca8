package stream

import (
	"bytes"
	"io"
	"sync"

	"github.com/weft/weft/internal/transport"
)

// What a pipe holds in one direction before its writer must wait.
const pipeCapacity = 256 << 10

// PipeEnd is one end of a Socket in this process's memory.
type PipeEnd struct {
	mu   *sync.Mutex // shared by both ends
	peer *PipeEnd

	host   transport.Host
	inbox  bytes.Buffer
	closed bool
	cause  error // what the peer reads once closed
}

// Pipe returns two connected ends.
func Pipe() (a, b *PipeEnd) {
	mu := new(sync.Mutex)
	a, b = &PipeEnd{mu: mu}, &PipeEnd{mu: mu}
	a.peer, b.peer = b, a
	return a, b
}

// Attach implements Socket.
func (e *PipeEnd) Attach(host transport.Host) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.host = host
	return nil
}

// Read implements Socket.
func (e *PipeEnd) Read(first, second []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.inbox.Len() == 0 {
		return 0, e.peer.cause
	}
	if e.inbox.Len() == pipeCapacity {
		e.peer.wake()
	}
	n := copy(first, e.inbox.Next(len(first)))
	return n + copy(second, e.inbox.Next(len(second))), nil
}

// Write implements Socket.
func (e *PipeEnd) Write(first, second []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.peer.closed {
		return 0, io.ErrClosedPipe
	}
	inbox := &e.peer.inbox
	before := inbox.Len()
	inbox.Write(first[:min(len(first), pipeCapacity-before)])
	inbox.Write(second[:min(len(second), pipeCapacity-inbox.Len())])
	if before == 0 {
		e.peer.wake()
	}
	return inbox.Len() - before, nil
}

// Arm implements Socket.
func (e *PipeEnd) Arm(wantRoom bool) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.inbox.Len() == 0 && !e.peer.closed && (!wantRoom || e.peer.inbox.Len() == pipeCapacity)
}

// Rest frees the memory of an empty inbox.
func (e *PipeEnd) Rest() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.inbox.Len() == 0 {
		e.inbox = bytes.Buffer{}
	}
}

// Close implements Socket.
func (e *PipeEnd) Close() { e.Fail(transport.ErrHangUp) }

// Fail closes this end. The peer reads cause after all that was written.
func (e *PipeEnd) Fail(cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.closed, e.cause, e.inbox, e.host = true, cause, bytes.Buffer{}, nil
		e.peer.wake()
	}
}

func (e *PipeEnd) wake() {
	if e.host != nil {
		e.host.Wake()
	}
}
