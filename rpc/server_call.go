package rpc

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/weft/weft"
)

// serverCall is a call, from its first message to its answer.
type serverCall struct {
	callContext
	pipe
	conn   *serverConn
	began  time.Duration
	stream bool

	// These belong to the goroutine that serves it.
	message        *weft.Message // nil once it has landed
	method         *method
	refusal        error // why it will not run
	hasSlot        bool
	started        bool // a stream's client has been told so
	request, reply []byte
	in, out        *scratch
	inbound        inbound // of a stream

	abandoned bool // by its client; guarded by the connection's mutex
}

var (
	errDraining = errors.New("the server is shutting down")
	errGoexit   = Errorf(Internal, "the handler ended its goroutine")
)

func newServerCall(c *serverConn, message *weft.Message) *serverCall {
	id, _, kind := parseCallTag(message.Status().Tag)
	call := &serverCall{pipe: pipe{c.data, id, c.server.maxMessage}, conn: c, message: message, began: sinceEpoch(), stream: kind == openStream}
	call.info.Stream, call.info.Peer = call.stream, c.endpoint
	return call
}

// prepare does what needs no waiting, and reports whether the call should be quick.
func (c *serverCall) prepare() (quick bool) {
	status := c.message.Status()
	_, headerLength, _ := parseCallTag(status.Tag)
	switch {
	case c.conn.server.draining.Load():
		c.refusal = errDraining
	case headerLength > status.Len:
		c.refusal = Errorf(InvalidArgument, "%w", errHeader)
	case status.Len-headerLength > c.limit:
		c.refusal = tooLarge(status.Len-headerLength, c.limit)
	case c.message.Arrived():
		c.refusal = c.unpack()
	}
	return c.method != nil && !c.method.stream && c.method.pace.quick() && c.trySlot()
}

// unpack receives the call's first message, and finds its method.
func (c *serverCall) unpack() error {
	message := c.message
	c.message = nil
	_, headerLength, _ := parseCallTag(message.Status().Tag)
	c.in = newScratch()
	whole := c.in.sized(message.Status().Len)
	if _, err := message.Into(context.Background(), weft.Bytes(whole)); err != nil {
		return Errorf(Canceled, "%w", err)
	}
	c.request = whole[: len(whole)-headerLength : len(whole)-headerLength]
	h, err := parseHeader(whole[len(c.request):])
	if errors.Is(err, errVersion) {
		return Errorf(Unimplemented, "%w", err)
	} else if err != nil {
		return Errorf(InvalidArgument, "%w", err)
	}
	if c.method, err = c.conn.server.find(h.method, c.stream); err != nil {
		return err
	}
	if c.method.keeps {
		c.keepRequest(len(whole))
	}
	if c.info.Method, c.info.Metadata = c.method.name, h.metadata; h.timeout > 0 {
		c.setDeadline(epoch.Add(c.began).Add(h.timeout))
	}
	return nil
}

// keepRequest gives the handler the scratch itself, unless that is much larger than the message.
func (c *serverCall) keepRequest(length int) {
	if cap(c.in.bytes) <= 2*length && length > smallMessage {
		c.in = nil
	} else {
		c.request = append(make([]byte, 0, len(c.request)), c.request...)
	}
}

func (c *serverCall) trySlot() bool {
	if c.method != nil && c.method.unbounded {
		return true
	}
	select {
	case c.conn.server.slots <- struct{}{}:
		c.hasSlot = true
	default:
	}
	return c.hasSlot
}

// await waits for a slot. A large request stays with its sender until then.
func (c *serverCall) await() error {
	if c.refusal != nil {
		return c.refusal
	}
	if !c.hasSlot && !c.trySlot() {
		select {
		case c.conn.server.slots <- struct{}{}:
			c.hasSlot = true
		case <-c.Done():
			return c.Err()
		}
	}
	if c.message != nil {
		return c.unpack()
	}
	return nil
}

// serve runs the call and answers it. It reports whether its goroutine still is the reader.
func (c *serverCall) serve() (stillReader bool) {
	err, returned := errGoexit, false
	defer func() {
		if panicked := recover(); panicked != nil {
			err, returned = c.blame(panicked), true
		}
		c.answer(err)
		if stillReader = c.conn.answered(c); stillReader && !returned {
			go c.conn.read()
		}
		if c.started {
			c.conn.draining.Add(1)
			go func() {
				c.inbound.drain(c.pipe)
				c.conn.draining.Add(-1)
			}()
		}
	}()
	c.out = newScratch()
	err = c.run()
	returned = true
	return
}

func (c *serverCall) run() error {
	if err := c.await(); err != nil {
		return err
	}
	m, began := c.method, sinceEpoch()
	var err error
	if len(m.interceptors) == 0 {
		err = m.run(c, c)
	} else {
		err = intercept(c, m.interceptors, &c.info, func(ctx context.Context) error { return m.run(ctx, c) })
	}
	if len(c.reply) > smallMessage { // sending it will wait for the caller
		m.pace.took(stake)
	} else {
		m.pace.took(sinceEpoch() - began)
	}
	return err
}

func (c *serverCall) blame(panicked any) error {
	err := Errorf(Internal, "the handler of %q panicked: %v", c.info.Method, panicked)
	if report := c.conn.server.onError; report != nil {
		report(fmt.Errorf("%w\n%s", err, debug.Stack()))
	}
	return err
}

func (c *serverCall) answer(err error) {
	c.cancel()
	c.releaseRequest()
	switch {
	case err == errDraining: //nolint:errorlint // a handler's error must never count as a refusal
		c.say(nil, refused)
	case err != nil:
		c.say(packError(err), failed)
	case c.stream:
		c.say(nil, finished)
	default:
		_ = c.send(context.Background(), c.reply, value, c.out) // its caller takes or drops it, or is lost
	}
	if c.started {
		_ = c.flow.Send(context.Background(), overTag(c.id), nil)
	}
	c.out.free()
	c.out, c.reply = nil, nil // the handler may have kept its context
}

func (c *serverCall) releaseRequest() {
	if c.hasSlot {
		<-c.conn.server.slots
	}
	if c.message != nil {
		c.message.Discard()
	}
	if c.in != nil {
		c.in.free()
	}
	c.in, c.request, c.message = nil, nil, nil
}
