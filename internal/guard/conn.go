package guard

import (
	"crypto/tls"
	"io"
	"net"
)

// Conn is a TLS connection whose records can be given another way to travel, once its handshake is over.
type Conn struct {
	*tls.Conn
	route *route
}

type route struct {
	net.Conn
	records io.ReadWriter
}

func (r *route) Read(p []byte) (int, error)  { return r.records.Read(p) }
func (r *route) Write(p []byte) (int, error) { return r.records.Write(p) }

// Plain returns the connection that carries the records.
func (c Conn) Plain() net.Conn { return c.route.Conn }

// Reroute has the records pass through another stream from now on. No other call may be under way.
func (c Conn) Reroute(records io.ReadWriter) { c.route.records = records }

// Close skips TLS's farewell, which could wait for the peer. weft has its own.
func (c Conn) Close() error { return c.route.Close() }
