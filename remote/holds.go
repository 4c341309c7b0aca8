package remote

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/weft/weft"
	"github.com/weft/weft/remote/internal/frame"
)

const (
	mailboxBytes = 64 << 20

	// A mailbox announces nothing, so a full one is looked at this often.
	firstLook = time.Millisecond
	lastLook  = 32 * time.Millisecond
)

// holds is the actors whose messages a peer has been told to hold back.
type holds struct {
	flow     *weft.Flow
	registry *actor.ProcessRegistryValue
	ended    <-chan struct{}

	mu      sync.Mutex // held while telling the peer, so that it hears things in order
	byID    map[string]*hold
	looking bool
}

type hold struct {
	process   actor.Process
	since     int64 // the connection's position
	length    int   // of the mailbox, when last seen
	releaseAt int
}

// checkRoom has the peer hold back the current target's messages if its mailbox is full. Those
// that were on their way are still delivered.
func (in *inbound) checkRoom() error {
	if in.route.mailbox == nil {
		return nil
	}
	d := &in.decoder
	length, size := in.route.mailbox.UserMessageCount(), d.Size()
	limit := in.remote.config.EndpointManagerQueueSize
	if length < limit && int64(length)*int64(size) < mailboxBytes {
		return nil
	}
	return in.holds.add(d.Target.ID, in.read, length, min(limit, mailboxBytes/size)/2)
}

func (h *holds) add(id string, position int64, length, releaseAt int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if held := h.byID[id]; held != nil {
		if position-held.since >= frame.Window {
			return fmt.Errorf("it goes on sending to %q, whose mailbox is full", id)
		}
		return nil
	}
	if len(h.byID) >= frame.MaxHeld {
		return errBehind
	}
	process, _ := h.registry.GetLocal(id)
	h.byID[id] = &hold{process: process, since: position, length: length, releaseAt: releaseAt}
	h.tell(frame.TagHold, id)
	if !h.looking {
		h.looking = true
		go h.look()
	}
	return nil
}

func (h *holds) look() {
	for pause := firstLook; ; pause = min(2*pause, lastLook) {
		select {
		case <-h.ended:
			return
		case <-time.After(pause):
		}
		if !h.review() {
			return
		}
	}
}

// review releases the actors that have caught up or stopped, and reports whether any is left.
func (h *holds) review() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, held := range h.byID {
		length := 0
		if process, _ := h.registry.GetLocal(id); mailboxOf(process) != nil && process == held.process {
			length = mailboxOf(process).UserMessageCount()
		}
		switch {
		case length <= held.releaseAt:
			delete(h.byID, id)
			h.tell(frame.TagRelease, id)
		case length < held.length:
			h.tell(frame.TagHold, id) // again, which renews its senders' patience
		}
		held.length = length
	}
	h.looking = len(h.byID) > 0
	return h.looking
}

func (h *holds) tell(tag weft.Tag, id string) {
	_ = h.flow.Send(context.Background(), tag, []byte(id)) // the reader meets a failure too
}
