package iface

import (
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/weft/weft/internal/message"
	"github.com/weft/weft/runtime"
)

// After an error such as running out of descriptors, accepting rests for this long.
const acceptPause = 50 * time.Millisecond

// port is a listening socket, and the goroutine that hands its connections to the worker.
type port struct {
	id        message.ListenerID
	listener  *net.TCPListener
	closing   chan struct{}
	accepting sync.WaitGroup
}

func openPort(m message.Listen, worker runtime.Address[message.ToWorker], log *slog.Logger) (*port, error) {
	listener, err := net.ListenTCP("tcp", m.Address)
	if err != nil {
		return nil, err
	}
	p := &port{id: m.Listener, listener: listener, closing: make(chan struct{})}
	p.accepting.Go(func() { p.accept(worker, log) })
	return p, nil
}

func (p *port) accept(worker runtime.Address[message.ToWorker], log *slog.Logger) {
	for failing := false; ; {
		conn, err := p.listener.Accept()
		if err == nil {
			failing = false
			worker.Tell(message.Incoming{Listener: p.id, Conn: conn})
			continue
		}
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if !failing {
			log.Warn("cannot accept connections for now", "address", p.listener.Addr(), "cause", err)
		}
		failing = true
		select {
		case <-p.closing:
		case <-time.After(acceptPause):
		}
	}
}

func (p *port) close() {
	close(p.closing)
	_ = p.listener.Close()
	p.accepting.Wait()
}
