// Package tcp is the transport that keeps the handshake's connection as its lane.
// It is part of weft's engine and no API.
package tcp

import (
	"fmt"
	"net"

	"github.com/weft/weft/internal/config"
	"github.com/weft/weft/internal/stream"
	"github.com/weft/weft/internal/transport"
)

const name = "tcp"

// Transport makes lanes on the permitted network devices.
type Transport struct{ devices config.Selection }

// Open returns a worker's transport.
func Open(settings *config.Settings) *Transport { return &Transport{settings.NetDevices} }

// Name implements transport.Transport.
func (*Transport) Name() string { return name }

// Offer implements transport.Transport.
func (t *Transport) Offer(handshake net.Conn) (transport.Offer, error) {
	return sameConnection{}, t.permit(handshake)
}

// Answer implements transport.Transport.
func (t *Transport) Answer(handshake net.Conn, _ []byte) (transport.Candidate, error) {
	return sameConnection{}, t.permit(handshake)
}

func (t *Transport) permit(conn net.Conn) error {
	local, ok := conn.LocalAddr().(*net.TCPAddr)
	if !ok || t.devices.All() {
		return nil
	}
	devices, err := Devices(t.devices)
	if err != nil {
		return err
	}
	for _, device := range devices {
		if device.Unusable == "" && device.has(local.IP) {
			return nil
		}
	}
	return fmt.Errorf("%s leaves out the device that has %s", config.NetDevices, local.IP)
}

// sameConnection is both offer and candidate: the handshake has shown that it works.
type sameConnection struct{}

func (sameConnection) Address() []byte                         { return nil }
func (c sameConnection) Confirm() (transport.Candidate, error) { return c, nil }
func (sameConnection) Close()                                  {}
func (sameConnection) Discard()                                {}

func (sameConnection) Adopt(handshake net.Conn) (transport.Lane, error) {
	socket, syscalls, err := newSocket(handshake)
	if err != nil {
		return nil, err
	}
	return stream.New(name, socket, syscalls), nil
}
