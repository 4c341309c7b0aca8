// Package message holds what weft's actors tell each other, and what links tell their actors.
package message

import (
	"github.com/weft/weft/wire"
)

// ToEndpoint is a message for an endpoint's actor.
type ToEndpoint interface{ toEndpoint() }

// Endpoint makes the type that embeds it a ToEndpoint.
type Endpoint struct{ quiet }

func (Endpoint) toEndpoint() {}

// quiet keeps a message that finds its actor stopped, which is ordinary, out of the log.
type quiet struct{}

// IgnoreDeadLetterLogging implements protoactor's interface of that name.
func (quiet) IgnoreDeadLetterLogging() {}

// Commands, from the user and the worker.
type (
	// Start begins wireup.
	Start struct{ Endpoint }
	// Flush says that somebody waits until the sends up to Serial have reached the peer.
	Flush struct {
		Endpoint
		Serial uint64
	}
	// Fence says that the access with this serial is a fence.
	Fence struct {
		Endpoint
		Serial uint64
	}
	// Join offers a connection whose dialler asks to add it as a lane.
	Join struct {
		Endpoint
		Request wire.Join
		Conn    *Parcel
	}
	// Shutdown asks for an orderly end.
	Shutdown struct{ Endpoint }
	// GiveWay asks for an end if wireup is not over, since there are too many.
	GiveWay struct{ Endpoint }
	// Close asks for an end now.
	Close struct{ Endpoint }
)

// Events, from the link and the actor's own timer.
type (
	// Heard passes on a signal of the peer's that calls for a decision.
	Heard struct {
		Endpoint
		Signal wire.Signal
	}
	// Fenced says that the peer has reached the fence with this serial.
	Fenced struct {
		Endpoint
		Serial uint64
	}
	// LaneLost says that an extra lane has failed.
	LaneLost struct {
		Endpoint
		Lane  uint64
		Cause error
	}
	// Drained says that every send has ended, after the actor asked to be told.
	Drained struct{ Endpoint }
	// Emptied says that the farewell has left.
	Emptied struct{ Endpoint }
	// Broken says that the lane has failed, or the peer has broken the protocol.
	Broken struct {
		Endpoint
		Cause error
	}
	// Busy says that the link has memory or credit to give back once it is idle.
	Busy struct{ Endpoint }
	// Tick says that it is time to look at the peer.
	Tick struct{ Endpoint }
)
