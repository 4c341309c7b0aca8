package rpc

import (
	"context"

	"github.com/weft/weft"
)

// A stream's sender runs ahead of its receiver by up to two windows, so that slow streams leave the
// connection's credit to other calls. A message counts for about what it takes at its receiver.
const (
	window          = 128 << 10
	messageOverhead = 320
)

var errRepeatedStream = Errorf(Internal, "an interceptor tried to repeat a stream")

// pacer sends one direction of a stream. After each window it sends an empty message that ends only
// once it is matched.
type pacer struct {
	pipe
	sent int           // since the last mark
	mark *weft.Request // nil before the first
}

func sendPaced[T any](ctx context.Context, p *pacer, codec Codec, v T) error {
	if p.sent >= window {
		if p.mark != nil {
			if _, err := p.mark.Wait(); err != nil {
				return err
			}
		}
		p.mark, p.sent = p.flow.StartSend(ctx, dataTag(p.id), weft.Buffer{}, weft.Synchronous()), 0
	}
	s := newScratch()
	defer s.free()
	payload, err := encode(codec, v, s)
	if err != nil {
		return Errorf(InvalidArgument, "encoding a message: %w", err)
	}
	p.sent += len(payload) + messageOverhead
	return p.send(ctx, payload, value, s)
}
