// Package self is the transport of a worker that dials its own listener.
package self

import (
	"crypto/rand"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/weft/weft/internal/stream"
	"github.com/weft/weft/internal/transport"
)

const name = "self"

var traits = transport.Traits{Transport: name, SameHost: true, Overhead: 300 * time.Nanosecond, Bandwidth: 20e9}

// Transport belongs to one worker, and only that worker can answer its offers.
type Transport struct {
	mu     sync.Mutex
	offers map[string]*offer
}

// Open returns a worker's transport.
func Open() *Transport { return &Transport{offers: map[string]*offer{}} }

// Name implements transport.Transport.
func (*Transport) Name() string { return name }

// Offer implements transport.Transport.
func (t *Transport) Offer(net.Conn) (transport.Offer, error) {
	o := &offer{transport: t, token: rand.Text()}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.offers[o.token] = o
	return o, nil
}

// Answer implements transport.Transport.
func (t *Transport) Answer(_ net.Conn, address []byte) (transport.Candidate, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := t.offers[string(address)]
	if o == nil {
		return nil, errors.New("the peer is another worker")
	}
	delete(t.offers, o.token)
	ours, theirs := stream.Pipe()
	memory := &exposures{byID: map[uint64][]byte{}}
	o.answer = &lane{stream.New(theirs, traits), memory}
	return transport.Ready{Lane: &lane{stream.New(ours, traits), memory}}, nil
}

type offer struct {
	transport *Transport
	token     string
	answer    *lane // guarded by the transport's mutex
}

func (o *offer) Address() []byte { return []byte(o.token) }

func (o *offer) Confirm() (transport.Candidate, error) {
	if answer := o.take(); answer != nil {
		return transport.Ready{Lane: answer}, nil
	}
	return nil, errors.New("the dialler is another worker")
}

func (o *offer) Close() {
	if answer := o.take(); answer != nil {
		answer.Close()
	}
}

func (o *offer) take() (answer *lane) {
	o.transport.mu.Lock()
	defer o.transport.mu.Unlock()
	delete(o.transport.offers, o.token)
	answer, o.answer = o.answer, nil
	return answer
}
