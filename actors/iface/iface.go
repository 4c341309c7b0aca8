// Package iface is the actor of one transport: it opens it, reports its state, and for TCP
// listens and accepts. It is part of weft's engine and no API.
package iface

import (
	"errors"
	"fmt"
	"net"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/message"
	"github.com/weft/weft/internal/self"
	"github.com/weft/weft/internal/transport"
	"github.com/weft/weft/runtime"
	"github.com/weft/weft/shm"
	"github.com/weft/weft/tcp"
	"github.com/weft/weft/wire"
)

// Handshakes is the iface that listens. It does so even if its transport may carry no data.
const Handshakes = "tcp"

// Open opens the named transport, or says why it is unusable.
func Open(name string, settings *config.Settings) (transport.Transport, error) {
	if !settings.Transports.Has(name) {
		return nil, errors.New("left out by " + string(config.Transports))
	}
	switch name {
	case "self":
		return self.Open(), nil
	case "shm":
		return shm.Open(settings)
	default:
		return tcp.Open(settings), nil
	}
}

// Places returns where other hosts may reach a port that is open on all devices.
func Places(settings *config.Settings, port int) []wire.Place { return tcp.Open(settings).Places(port) }

// Actor is one iface's actor.
type Actor struct {
	name     string
	settings *config.Settings
	worker   runtime.Address[message.ToWorker]
	ports    map[message.ListenerID]*port
}

// New returns the actor of the named transport.
func New(name string, settings *config.Settings, worker runtime.Address[message.ToWorker]) *Actor {
	return &Actor{name: name, settings: settings, worker: worker, ports: map[message.ListenerID]*port{}}
}

// Receive implements actor.Actor.
func (a *Actor) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		opened, err := Open(a.name, a.settings)
		a.worker.Tell(message.Opened{Name: a.name, Transport: opened, Unusable: err})
	case message.Listen:
		m.Reply <- a.listen(m)
	case message.Unlisten:
		a.unlisten(m.Listener)
	case *actor.Stopping:
		for id := range a.ports {
			a.unlisten(id)
		}
	}
}

func (a *Actor) listen(m message.Listen) message.Listening {
	p, err := openPort(m, a.worker, a.settings)
	if err != nil {
		a.worker.Tell(message.Unlistened{Listener: m.Listener})
		return message.Listening{Err: fmt.Errorf("weft: %w", err)}
	}
	a.ports[m.Listener] = p
	address, _ := p.listener.Addr().(*net.TCPAddr)
	return message.Listening{Address: address}
}

func (a *Actor) unlisten(id message.ListenerID) {
	if p := a.ports[id]; p != nil {
		p.close()
		delete(a.ports, id)
		a.worker.Tell(message.Unlistened{Listener: id})
	}
}
