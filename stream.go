package weft

import (
	"context"

	"github.com/weft/weft/actors/endpoint/link"
)

// Stream is an endpoint's ordered bytes in both directions: an [io.ReadWriteCloser].
// It has credit of its own, so a reader that rests stalls no message.
type Stream struct {
	bytes *link.ByteStream
	ctx   context.Context //nolint:containedctx // Read and Write cannot take one
}

// Stream returns the endpoint's one stream. Its reads and writes give up when ctx ends, and lose
// no byte by that: another call, with another context, goes on where they stopped.
func (e *Endpoint) Stream(ctx context.Context) *Stream { return &Stream{e.link().ByteStream(), ctx} }

// Read waits for at least one byte. It gives [io.EOF] once the peer has closed its side or shut down.
func (s *Stream) Read(p []byte) (int, error) { return s.bytes.Read(s.ctx, p) }

// Write returns once p may be reused. It waits for the reader only when that is far behind.
func (s *Stream) Write(p []byte) (int, error) { return s.bytes.Write(s.ctx, p) }

// CloseWrite lets the peer read [io.EOF] after all that was written. It returns nil.
func (s *Stream) CloseWrite() error {
	s.bytes.CloseWrite()
	return nil
}

// Close is CloseWrite, and also ends reading: this side's reads and the peer's writes then give
// [ErrClosed]. The endpoint lives on. Close may be repeated, and returns nil.
func (s *Stream) Close() error {
	s.bytes.Close()
	return nil
}
