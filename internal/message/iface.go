package message

import (
	"net"

	"github.com/weft/weft/internal/transport"
)

// ToIface is a message for an iface's actor.
type ToIface interface{ toIface() }

// Iface makes the type that embeds it a ToIface.
type Iface struct{ quiet }

func (Iface) toIface() {}

type (
	// Listen opens a port. Reply has room for the one answer.
	Listen struct {
		Iface
		Listener ListenerID
		Address  *net.TCPAddr
		Reply    chan<- Listening
	}
	// LinkChanged passes on an event of one of the transport's devices.
	LinkChanged struct {
		Iface
		Event transport.LinkEvent
	}
	// Unlisten closes a port.
	Unlisten struct {
		Iface
		Listener ListenerID
	}
)

// Listening answers Listen.
type Listening struct {
	Address *net.TCPAddr
	Err     error
}
