package weft

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// A closed connection waits this long for its peer to make room for the stream's end.
const linger = time.Minute

// Conn is an endpoint's [Stream] as a [net.Conn]. It owns the endpoint.
type Conn struct {
	endpoint         *Endpoint
	reading, writing deadline
	closed           atomic.Bool
}

// DialConn is [Worker.Dial] for a program that wants a [net.Conn]. That is a [*Conn].
func (w *Worker) DialConn(ctx context.Context, addr string, opts ...DialOption) (net.Conn, error) {
	e, err := w.Dial(ctx, addr, opts...)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "weft", Err: dialError{err}}
	}
	return &Conn{endpoint: e}, nil
}

// dialError has a Timeout, which [net.OpError] does not look for in what an error wraps.
type dialError struct{ error }

func (e dialError) Unwrap() error { return e.error }
func (e dialError) Timeout() bool { return errors.Is(e.error, context.DeadlineExceeded) }

// ListenConn is [Worker.Listen] for a program that wants a [net.Listener]. Its connections are each a [*Conn].
func (w *Worker) ListenConn(addr string, opts ...ListenOption) (net.Listener, error) {
	l, err := w.Listen(addr, opts...)
	if err != nil {
		return nil, err
	}
	return connListener{l}, nil
}

type connListener struct{ *Listener }

func (l connListener) Accept() (net.Conn, error) {
	e, err := l.Listener.Accept(context.Background())
	if err != nil {
		return nil, &net.OpError{Op: "accept", Net: "weft", Addr: l.Addr(), Err: net.ErrClosed}
	}
	return &Conn{endpoint: e}, nil
}

// Endpoint returns the connection's endpoint, which knows its transport and the peer's identity.
func (c *Conn) Endpoint() *Endpoint { return c.endpoint }

// Read implements [net.Conn].
func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.endpoint.link().ByteStream().Read(c.reading.context(), p)
	return n, c.explain("read", err)
}

// Write implements [net.Conn]. After a timeout it has counted exactly what the peer will get.
func (c *Conn) Write(p []byte) (int, error) {
	n, err := c.endpoint.link().ByteStream().Write(c.writing.context(), p)
	return n, c.explain("write", err)
}

// CloseWrite lets the peer read [io.EOF] after all that was written.
func (c *Conn) CloseWrite() error {
	c.endpoint.link().ByteStream().CloseWrite()
	return c.ifClosed("close")
}

// Close returns at once, and the endpoint shuts down in the background, so that the peer reads
// all that was written and then [io.EOF]. [Worker.Shutdown] waits for that.
func (c *Conn) Close() error {
	if c.closed.Swap(true) {
		return c.ifClosed("close")
	}
	c.reading.end()
	c.writing.end()
	c.endpoint.link().ByteStream().Close()
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), linger)
		defer cancel()
		_ = c.endpoint.Shutdown(ctx) // as with a socket, nobody is left to tell
		_ = c.endpoint.Close()
	}()
	return nil
}

// LocalAddr implements [net.Conn].
func (c *Conn) LocalAddr() net.Addr { return c.endpoint.LocalAddr() }

// RemoteAddr implements [net.Conn].
func (c *Conn) RemoteAddr() net.Addr { return c.endpoint.RemoteAddr() }

// SetDeadline implements [net.Conn].
func (c *Conn) SetDeadline(t time.Time) error {
	c.reading.set(t)
	return c.SetWriteDeadline(t)
}

// SetReadDeadline implements [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.reading.set(t)
	return c.ifClosed("set")
}

// SetWriteDeadline implements [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.writing.set(t)
	return c.ifClosed("set")
}

func (c *Conn) ifClosed(op string) error {
	if c.closed.Load() {
		return c.explain(op, net.ErrClosed)
	}
	return nil
}

// explain gives err the form that a socket's would have.
func (c *Conn) explain(op string, err error) error {
	switch {
	case err == nil:
		return nil
	case c.closed.Load():
		err = net.ErrClosed
	case err == io.EOF && op == "read": //nolint:errorlint // a lost peer's error may wrap one
		return err
	case errors.Is(err, context.Canceled):
		err = os.ErrDeadlineExceeded
	}
	return &net.OpError{Op: op, Net: "weft", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
}
