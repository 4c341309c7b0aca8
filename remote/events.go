package remote

import (
	"errors"
	"sync"
)

// EndpointConnectedEvent is published on the actor system's event stream when this node has
// connected to another, which it does at the first send or watch.
type EndpointConnectedEvent struct{ Address string }

// EndpointTerminatedEvent is published when such a connection has ended, or could not be made.
// A program that publishes one ends the connection.
type EndpointTerminatedEvent struct{ Address string }

var errDismissed = errors.New("the program published an EndpointTerminatedEvent")

// ownEvents holds the EndpointTerminatedEvents that nodes are publishing. They share it, since a
// node's last ones may come when its system has started the next.
var ownEvents sync.Map

func (r *Remote) publishTerminated(address string) {
	event := &EndpointTerminatedEvent{Address: address}
	ownEvents.Store(event, nil)
	defer ownEvents.Delete(event)
	r.system.EventStream.Publish(event)
}

func (r *Remote) onEvent(event any) {
	terminated, ok := event.(*EndpointTerminatedEvent)
	if !ok {
		return
	}
	if _, own := ownEvents.Load(terminated); own {
		return // and must not end the connection that has replaced its own
	}
	r.mu.Lock()
	o := r.outbounds[terminated.Address]
	r.mu.Unlock()
	if o != nil {
		o.abort(errDismissed)
	}
}
