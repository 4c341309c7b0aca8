package rpc

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft"
)

// clientConn is a connection to one server. Each call receives its own messages, so it has no goroutine.
type clientConn struct {
	client      *Client
	target      *target
	endpoint    *weft.Endpoint
	calls, data *weft.Flow
	lastID      atomic.Uint64
	open        chan struct{} // holds a value for each call
	retired     atomic.Bool   // it takes no more, and is closed after the last

	saidGoodbye func() bool
}

// errRetry means that no handler has seen the call, and its connection takes no more.
var errRetry = errors.New("the call did not reach a handler")

func connect(c *Client, t *target) (*clientConn, error) {
	spaces, err := openSpaces(c.worker)
	if err != nil {
		return nil, err
	}
	e, err := c.worker.Dial(c.closed, t.address, c.dial...)
	if err != nil {
		return nil, err
	}
	conn := &clientConn{client: c, target: t, endpoint: e, calls: e.In(spaces.calls), data: e.In(spaces.data), open: make(chan struct{}, maxOpenCalls)}
	conn.saidGoodbye = sync.OnceValue(func() bool { // asked only when the endpoint is ending, which ends the wait
		_, err := conn.data.Recv(context.Background(), weft.Exact(goodbyeTag), nil)
		return err == nil
	})
	return conn, nil
}

// enter waits for room, and reports whether the connection still takes calls.
func (c *clientConn) enter(ctx context.Context) (bool, error) {
	select {
	case c.open <- struct{}{}:
	default:
		select {
		case c.open <- struct{}{}:
		case <-ctx.Done():
			return false, Errorf(CodeOf(ctx.Err()), "waiting behind %d open calls: %w (%w)", maxOpenCalls, ctx.Err(), weft.ErrNotSent)
		}
	}
	if c.retired.Load() {
		c.leave()
		return false, nil
	}
	return true, nil
}

func (c *clientConn) leave() {
	if <-c.open; c.retired.Load() && len(c.open) == 0 {
		_ = c.endpoint.Close()
		c.client.forget(c)
	}
}

// retire is for a call that has yet to leave.
func (c *clientConn) retire() {
	c.target.conn.CompareAndSwap(c, nil)
	c.retired.Store(true)
}

func (c *clientConn) newPipe() pipe {
	id := c.lastID.Add(1)
	if id > maxCallID-maxOpenCalls {
		c.retire()
	}
	return pipe{c.data, id, c.client.maxMessage}
}

// exchange opens a call, and waits for its first answer. Settled says that this came, or that the call never left.
func (c *clientConn) exchange(ctx context.Context, p pipe, kind opening, info *Info, request []byte, s *scratch, keep bool) (got parcel, settled bool, err error) {
	if err = c.start(ctx, p.id, kind, info, request, s); err == nil {
		got, err = p.receive(ctx, keep)
	}
	switch {
	case err != nil:
		return got, got.end != 0 || errors.Is(err, weft.ErrNotSent), c.failure(ctx, err)
	case kind == openStream:
		return got, true, c.outcome(got, started)
	}
	return got, true, c.outcome(got, value)
}

// start sends a call's first message.
func (c *clientConn) start(ctx context.Context, id uint64, kind opening, info *Info, request []byte, s *scratch) error {
	var timeout time.Duration
	if deadline, ok := ctx.Deadline(); ok {
		timeout = max(time.Until(deadline), 1)
	}
	var room [128]byte
	header := appendHeader(room[:0], info.Method, timeout, info.Metadata)
	if len(header) > maxHeader {
		return Errorf(InvalidArgument, "the method's name and the metadata have %d bytes, and the limit is %d (%w)", len(header), maxHeader, weft.ErrNotSent)
	}
	info.Peer = c.endpoint
	return send(ctx, c.calls, callTag(id, len(header), kind), request, header, s)
}

// failure explains an error of sending or receiving, and retires the connection if that is at fault.
func (c *clientConn) failure(ctx context.Context, err error) error {
	if c.client.closed.Err() != nil {
		return errClientClosed
	}
	failure := interrupted(ctx, err)
	if CodeOf(failure) != Unavailable {
		return failure
	}
	if c.retire(); errors.Is(err, weft.ErrNotSent) || c.saidGoodbye() {
		return errRetry
	}
	return failure
}

// abandon cancels a call that may have reached the server, and drops all that comes for it.
// It reports whether that said that a stream had started.
func (c *clientConn) abandon(p pipe, cause error) (hasStarted bool) {
	kind := cancelCall
	if errors.Is(cause, context.DeadlineExceeded) {
		kind = expireCall
	}
	_ = c.calls.Send(context.Background(), callTag(p.id, 0, kind), nil) // if it fails, the connection is ending
	return p.drain()
}

// outcome returns the error that a message from the server stands for, unless it ends as hoped.
func (c *clientConn) outcome(got parcel, hoped ending) error {
	switch got.end {
	case hoped:
		return nil
	case failed:
		return parseError(got.payload)
	case refused:
		c.retire()
		return errRetry
	}
	return errBadMessage
}
