package rpc

import (
	"context"
	"errors"
	"sync"

	"github.com/weft/weft"
)

// streamLife is a client's stream without its types. A goroutine of its own runs the interceptors around it.
type streamLife struct {
	info         *Info
	cancel       context.CancelFunc
	opened, done chan struct{}
	result       error // fixed before done is closed

	// Fixed before opened is closed.
	conn         *clientConn
	ctx, sendCtx context.Context //nolint:containedctx // a stream lasts as long as its call
	end          context.CancelFunc

	sending    sync.Mutex
	pacer      pacer
	closedSend bool

	receiving sync.Mutex
	over      bool // the outcome is known
	outcome   error
	settled   bool // it was the server's last word
}

func startStream(ctx context.Context, c *Client, o *options, method string) (*streamLife, error) {
	l := &streamLife{info: o.newInfo(method, true), opened: make(chan struct{}), done: make(chan struct{})}
	ctx, l.cancel = context.WithCancel(ctx)
	go func() {
		defer close(l.done)
		defer l.cancel()
		l.result = intercept(ctx, o.interceptors, l.info, func(ctx context.Context) error {
			if l.conn != nil {
				return errRepeatedStream
			}
			return c.retry(ctx, o, func(conn *clientConn) error { return l.run(ctx, conn) })
		})
	}()
	select {
	case <-l.opened:
	case <-l.done:
	}
	switch {
	case l.conn != nil:
		return l, nil
	case l.result == nil:
		return nil, Errorf(Internal, "an interceptor ended the stream before it was open")
	}
	return nil, l.result
}

// run is one attempt at a stream that has entered conn, from its opening to its outcome.
func (l *streamLife) run(ctx context.Context, conn *clientConn) error {
	p, s := conn.newPipe(), newScratch()
	got, settled, err := conn.exchange(ctx, p, openStream, l.info, nil, s, false)
	got.free()
	if s.free(); err != nil {
		go func() {
			if !settled && conn.abandon(p, err) {
				p.say(nil, released)
				awaitOver(p)
			}
			conn.leave()
		}()
		return err
	}

	ctx, end := context.WithCancel(ctx)
	defer end()
	defer context.AfterFunc(conn.client.closed, end)()
	sendCtx, stopSending := context.WithCancel(ctx)
	l.conn, l.ctx, l.sendCtx, l.end, l.pacer.pipe = conn, ctx, sendCtx, end, p
	close(l.opened)

	_, err = conn.data.Recv(ctx, weft.Exact(overTag(p.id)), nil)
	heardOver := err == nil
	stopSending()
	<-ctx.Done() // which Recv sees to, once it has come to the outcome
	l.fail(conn.failure(ctx, ctx.Err()))
	go func() {
		l.sending.Lock() // after any Send, since none starts now
		p.say(nil, released)
		l.sending.Unlock()
		if !l.settled {
			conn.abandon(p, l.outcome)
		}
		if !heardOver {
			awaitOver(p)
		}
		conn.leave()
	}()
	return l.outcome
}

func awaitOver(p pipe) {
	_, _ = p.flow.Recv(context.Background(), weft.Exact(overTag(p.id)), nil) // or else the connection has ended
}

// receive returns the next value, or else has ended the stream.
func (l *streamLife) receive(keep bool) (parcel, bool) {
	l.receiving.Lock()
	defer l.receiving.Unlock()
	if l.over {
		return parcel{}, false
	}
	got, err := l.pacer.receive(l.ctx, keep)
	switch {
	case err != nil:
		l.outcome = l.conn.failure(l.ctx, err)
	case got.end == value:
		return got, true
	default:
		l.outcome, l.settled = l.conn.outcome(got, finished), true
		got.free()
	}
	if errors.Is(l.outcome, errRetry) { // which only a broken server says of a stream that has started
		l.outcome = errBadMessage
	}
	l.over = true
	l.end()
	return parcel{}, false
}

// fail ends the stream with err, unless it has an outcome.
func (l *streamLife) fail(err error) {
	l.receiving.Lock()
	defer l.receiving.Unlock()
	if !l.over {
		l.over, l.outcome = true, err
		l.end()
	}
}
