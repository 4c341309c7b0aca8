package rpc

import (
	"context"
	"io"
	"sync"
)

// ServerStream is a handler's end of a stream. One goroutine may send while another receives.
// It ends when the handler returns.
type ServerStream[Req, Resp any] struct {
	ctx   context.Context //nolint:containedctx // a stream lasts as long as its call
	call  *serverCall
	codec Codec

	sending sync.Mutex
	pacer   pacer
}

// HandleStream has h serve the streams that clients [Open] to method. Its error is the stream's
// outcome, which the client gets after all that h has sent. It is otherwise like [Handle].
func HandleStream[Req, Resp any](s *Server, method string, h func(context.Context, *ServerStream[Req, Resp]) error, opts ...HandleOption) {
	m := s.newMethod(method, opts)
	m.stream = true
	m.run = func(ctx context.Context, call *serverCall) error {
		if call.started {
			return errRepeatedStream
		}
		call.started = true
		call.say(nil, started)
		ctx, cancel := context.WithCancel(ctx)
		stream := &ServerStream[Req, Resp]{ctx: ctx, call: call, codec: m.codec, pacer: pacer{pipe: call.pipe}}
		defer func() { // no Send of another goroutine may pass the outcome
			cancel()
			stream.sending.Lock()
			defer stream.sending.Unlock()
		}()
		return h(ctx, stream)
	}
	s.add(m)
}

// Send sends a message, and waits only if the client is far behind, or the message is large.
func (s *ServerStream[Req, Resp]) Send(message Resp) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	if err := sendPaced(s.ctx, &s.pacer, s.codec, message); err != nil {
		return interrupted(s.ctx, err)
	}
	return nil
}

// Recv returns the client's next message, or [io.EOF] after its CloseSend.
func (s *ServerStream[Req, Resp]) Recv() (message Req, err error) {
	got, err := s.call.inbound.next(s.ctx, s.call.pipe, keeps[Req](s.codec))
	if err != nil {
		return message, err
	}
	defer got.free()
	if message, err = decode[Req](s.codec, got.payload); err != nil {
		err = Errorf(InvalidArgument, "decoding a message to %q: %w", s.call.info.Method, err)
	}
	return message, err
}

// inbound is the messages from a stream's client, the last of which always is released.
type inbound struct {
	mu  sync.Mutex
	end ending // the last that was no value
}

func (in *inbound) next(ctx context.Context, p pipe, keep bool) (got parcel, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.end == 0 {
		if got, err = p.receive(ctx, keep); err != nil {
			return got, interrupted(ctx, err)
		}
		if got.end == value {
			return got, nil
		}
		in.end = got.end
		got.free()
	}
	if in.end == finished {
		return parcel{}, io.EOF
	}
	<-ctx.Done() // the client has given up, and says why in the call space
	return parcel{}, interrupted(ctx, ctx.Err())
}

func (in *inbound) drain(p pipe) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.end != released {
		p.drain()
	}
}
