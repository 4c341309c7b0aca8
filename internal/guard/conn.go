package guard

import (
	"bytes"
	"crypto/tls"
	"net"
	"sync"
)

// tlsConn is a TLS connection that sends all records of a Write in one system call.
type tlsConn struct {
	*tls.Conn
	under *corkedConn
}

// Close skips TLS's farewell, which could wait for the peer. weft has its own.
func (c tlsConn) Close() error { return c.under.Close() }

func (c tlsConn) Write(p []byte) (int, error) {
	c.under.cork()
	n, err := c.Conn.Write(p)
	if flushErr := c.under.uncork(); err == nil {
		err = flushErr
	}
	return n, err
}

// corkedConn gathers writes while it is corked.
type corkedConn struct {
	net.Conn
	mu       sync.Mutex    // TLS may also write while it reads
	gathered *bytes.Buffer // nil unless corked
}

var gatherBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (c *corkedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gathered != nil {
		return c.gathered.Write(p)
	}
	return c.Conn.Write(p)
}

func (c *corkedConn) cork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gathered == nil {
		c.gathered, _ = gatherBuffers.Get().(*bytes.Buffer)
	}
}

// uncork keeps what it could not write, so that a Write after a deadline goes on where this stopped.
func (c *corkedConn) uncork() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.gathered.WriteTo(c.Conn); err != nil {
		return err
	}
	gatherBuffers.Put(c.gathered)
	c.gathered = nil
	return nil
}
