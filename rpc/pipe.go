package rpc

import (
	"context"
	"errors"

	"github.com/weft/weft"
)

// Up to this size, copying a payload is cheaper than gathering it.
const smallMessage = 8 << 10

// send sends payload and then trailer as one message. It may overwrite s, which payload may lie in.
func send(ctx context.Context, flow *weft.Flow, tag weft.Tag, payload, trailer []byte, s *scratch) error {
	inScratch := len(payload) > 0 && len(s.bytes) > 0 && &payload[0] == &s.bytes[0]
	switch {
	case inScratch:
		s.bytes = append(s.bytes[:len(payload)], trailer...)
	case len(payload) <= smallMessage:
		s.bytes = append(append(s.bytes[:0], payload...), trailer...)
	default:
		s.bytes = append(s.bytes[:0], trailer...)
		_, err := flow.StartSend(ctx, tag, weft.Vector(payload, s.bytes)).Wait()
		return err
	}
	return flow.Send(ctx, tag, s.bytes)
}

// pipe is one call's messages in the data space, in both directions.
type pipe struct {
	flow  *weft.Flow
	id    uint64
	limit int // of a payload that comes in
}

func (p pipe) send(ctx context.Context, payload []byte, end ending, s *scratch) error {
	return send(ctx, p.flow, dataTag(p.id), payload, []byte{byte(end)}, s)
}

// say sends a message that is never withdrawn. It fails only with the connection, which others notice.
func (p pipe) say(payload []byte, end ending) {
	s := newScratch()
	defer s.free()
	_ = p.send(context.Background(), payload, end, s)
}

// parcel is a message from a pipe.
type parcel struct {
	payload []byte
	end     ending
	scratch *scratch // that payload lies in, unless it is its receiver's to keep
}

func (p parcel) free() {
	if p.scratch != nil {
		p.scratch.free()
	}
}

// No message but a value is longer.
const maxSignal = maxErrorText + 5

// receive returns the next message, in new memory if keep is set. A value that is too large is
// dropped, and gives [ResourceExhausted]. Only a value can be lost to the end of ctx.
func (p pipe) receive(ctx context.Context, keep bool) (parcel, error) {
	for {
		message, err := p.flow.Claim(ctx, weft.Exact(dataTag(p.id)))
		if err != nil {
			return parcel{}, err
		}
		length := message.Status().Len
		if length == 0 || length-1 > max(p.limit, maxSignal) {
			if message.Discard(); length == 0 {
				continue
			}
			return parcel{end: value}, tooLarge(length-1, p.limit)
		}
		var got parcel
		if keep {
			got.payload = make([]byte, length)
		} else {
			got.scratch = newScratch()
			got.payload = got.scratch.sized(length)
		}
		if err := land(ctx, message, got.payload); errors.Is(err, weft.ErrWithdrawn) {
			continue
		} else if err != nil {
			return parcel{}, err
		}
		if got.payload, got.end = got.payload[:length-1], ending(got.payload[length-1]); got.end == value && length-1 > p.limit {
			return parcel{end: value}, tooLarge(length-1, p.limit)
		}
		return got, nil
	}
}

// land is Into that returns when ctx ends. The buffer is then lost, since the message goes on landing in it.
func land(ctx context.Context, message *weft.Message, buf []byte) error {
	if message.Arrived() || ctx.Done() == nil {
		_, err := message.Into(ctx, weft.Bytes(buf))
		return err
	}
	landed := make(chan error, 1)
	go func() {
		_, err := message.Into(ctx, weft.Bytes(buf))
		landed <- err
	}()
	select {
	case err := <-landed:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// drain drops messages up to released, or until the connection ends. It reports whether one was started.
func (p pipe) drain() (hasStarted bool) {
	for end := [1]byte{}; ending(end[0]) != released; {
		message, err := p.flow.Claim(context.Background(), weft.Exact(dataTag(p.id)))
		if err != nil {
			break
		}
		if message.Status().Len == len(end) {
			_, _ = message.Into(context.Background(), weft.Bytes(end[:])) // the next Claim fails too
		}
		message.Discard()
		hasStarted = hasStarted || ending(end[0]) == started
	}
	return hasStarted
}

func tooLarge(length, limit int) error {
	return Errorf(ResourceExhausted, "a message has %d bytes, and its receiver's MaxMessageSize is %d", length, limit)
}
