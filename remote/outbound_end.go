package remote

import (
	"errors"
	"io"
	"slices"

	"github.com/weft/weft"
)

// end tells everyone whom the connection's end concerns.
func (o *outbound) end(cause error) {
	r := o.remote
	o.close()
	if !orderly(cause) {
		r.report("remote: a node is out of reach", "address", o.address, "error", cause)
	}
	o.returnUnsent()
	close(o.settled)
	r.dismissWatchersAt(o)
	o.notifyWatchers()
	if !errors.Is(cause, errDismissed) {
		r.publishTerminated(o.address)
	}
	r.forget(o)
	close(o.gone)
}

// orderly reports whether a connection has ended because either side meant it to.
func orderly(cause error) bool {
	return slices.ContainsFunc([]error{errStopped, errDismissed, io.EOF, weft.ErrClosed},
		func(kind error) bool { return errors.Is(cause, kind) })
}

func (o *outbound) returnUnsent() {
	o.mu.Lock()
	unsent, begun := o.queue, o.begun
	o.queue, o.begun = queue{}, nil
	o.mu.Unlock()
	if begun != nil {
		_ = o.finish(*begun)
	}
	for b := unsent.take(); b != nil; b = unsent.take() {
		o.returnAll(b)
	}
}

func (o *outbound) returnAll(b *batch) {
	for _, l := range b.letters {
		o.remote.returnToSender(l)
	}
}

// enrol lets the peer's notices find o. The lists are copied on write, so their readers need no lock.
func (r *Remote) enrol(o *outbound) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.connected[o.peer.System] = append(slices.Clone(r.connected[o.peer.System]), o)
}

func (r *Remote) forget(o *outbound) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outbounds[o.address] == o {
		delete(r.outbounds, o.address)
	}
	others := slices.DeleteFunc(slices.Clone(r.connected[o.peer.System]), func(other *outbound) bool { return other == o })
	if r.connected[o.peer.System] = others; len(others) == 0 {
		delete(r.connected, o.peer.System)
	}
}
