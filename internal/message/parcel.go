package message

import (
	"context"
	"net"
	"sync/atomic"
)

// Parcel carries a connection in a message that may find its actor stopped. Its sender awaits it.
type Parcel struct {
	conn  atomic.Pointer[net.Conn]
	taken chan struct{}
}

// Wrap returns a parcel that holds conn.
func Wrap(conn net.Conn) *Parcel {
	p := &Parcel{taken: make(chan struct{})}
	p.conn.Store(&conn)
	return p
}

// Take returns the connection to its first caller, and nil to any other.
func (p *Parcel) Take() net.Conn {
	conn := p.conn.Swap(nil)
	if conn == nil {
		return nil
	}
	close(p.taken)
	return *conn
}

// Close closes the connection, unless it has been taken.
func (p *Parcel) Close() {
	if conn := p.Take(); conn != nil {
		_ = conn.Close()
	}
}

// Await waits until the connection is taken, and closes it if ctx ends first.
func (p *Parcel) Await(ctx context.Context) {
	select {
	case <-p.taken:
	case <-ctx.Done():
		p.Close()
	}
}
