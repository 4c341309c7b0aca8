package message

import (
	"net"

	"github.com/weft/weft/internal/transport"
)

// ToWorker is a message for a worker's actor.
type ToWorker interface{ toWorker() }

// Worker makes the type that embeds it a ToWorker.
type Worker struct{ quiet }

func (Worker) toWorker() {}

// ListenerID tells a worker's listeners apart.
type ListenerID uint64

type (
	// Opened reports an iface's state: its transport, or why there is none.
	Opened struct {
		Worker
		Name      string
		Transport transport.Transport
		Unusable  error
	}
	// Incoming hands over a connection that a listener has accepted.
	Incoming struct {
		Worker
		Listener ListenerID
		Conn     net.Conn
	}
	// Unlistened says that a listener's port is closed, and no Incoming of it follows.
	Unlistened struct {
		Worker
		Listener ListenerID
	}
	// Joining asks that a Join be passed on to the endpoint that it names.
	Joining struct {
		Worker
		Join Join
	}
	// Established says that the endpoint whose actor has this id has finished wireup.
	Established struct {
		Worker
		Actor string
	}
)
