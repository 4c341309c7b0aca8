package weft

import (
	"context"

	"github.com/weft/weft/actors/endpoint/link"
)

// Space is a set of tags apart from all others. No receive elsewhere takes its messages, and it
// has credit of its own, so a flood in one space never stalls another.
type Space link.Space

// Space opens the space that peers know by the same name, of 1 to 255 bytes, or returns it if it
// is open. Messages that peers sent there earlier are waiting. It lasts as long as the worker,
// which may open WEFT_MAX_SPACES of them.
func (w *Worker) Space(name string) (*Space, error) {
	s, err := w.engine.Hub().Space(name)
	return (*Space)(s), err
}

// Name returns the space's name.
func (s *Space) Name() string { return (*link.Space)(s).Name() }

// Describe has [Worker.Stats] call activity for a line on what the space is being used for, which
// `weft inspect` shows. It must not wait for long. Nil removes it.
func (s *Space) Describe(activity func() string) { (*link.Space)(s).Describe(activity) }

// Recv is [Worker.Recv] in this space.
func (s *Space) Recv(ctx context.Context, m Match, buf []byte) (Status, error) {
	return received(s.inbox().Recv(ctx, m.inner, buf))
}

// RecvBytes is [Worker.RecvBytes] in this space.
func (s *Space) RecvBytes(ctx context.Context, m Match) ([]byte, Status, error) {
	return recvBytes(ctx, s.inbox(), m)
}

// StartRecv is [Worker.StartRecv] in this space.
func (s *Space) StartRecv(ctx context.Context, m Match, buf Buffer, _ ...RecvOption) *Request {
	return (*Request)(s.inbox().StartRecv(ctx, m.inner, buf.inner()))
}

// Claim is [Worker.Claim] in this space.
func (s *Space) Claim(ctx context.Context, m Match) (*Message, error) {
	return claim(ctx, s.inbox(), m)
}

// Subscribe is [Worker.Subscribe] in this space.
func (s *Space) Subscribe(ctx context.Context, m Match, _ ...SubscribeOption) *Subscription {
	return subscribe(ctx, s.inbox(), m)
}

func (s *Space) inbox() link.Inbox { return (*link.Space)(s).Inbox() }

// Flow is one endpoint's messages in one [Space].
type Flow link.Flow

// In returns the endpoint's flow in a space of its worker. It is worth keeping for reuse.
func (e *Endpoint) In(s *Space) *Flow { return (*Flow)(e.link().In((*link.Space)(s))) }

// Send is [Endpoint.Send] in the flow's space.
func (f *Flow) Send(ctx context.Context, tag Tag, data []byte) error {
	return (*link.Flow)(f).Send(ctx, uint64(tag), data)
}

// StartSend is [Endpoint.StartSend] in the flow's space.
func (f *Flow) StartSend(ctx context.Context, tag Tag, data Buffer, opts ...SendOption) *Request {
	return (*Request)((*link.Flow)(f).StartSend(ctx, uint64(tag), data.inner(), sendOptions(opts)))
}

// Recv is [Endpoint.Recv] in the flow's space.
func (f *Flow) Recv(ctx context.Context, m Match, buf []byte) (Status, error) {
	return received(f.inbox().Recv(ctx, m.inner, buf))
}

// Exchange is a [Flow.Send] on f and a [Flow.Recv] on from at once, so two peers can swap messages of
// any size without a [Request]. It returns when both have ended. A send that fails cancels the receive.
func (f *Flow) Exchange(ctx context.Context, tag Tag, data []byte, from *Flow, m Match, buf []byte) (Status, error) {
	return received((*link.Flow)(f).Exchange(ctx, uint64(tag), data, from.inbox(), m.inner, buf))
}

// RecvBytes is [Endpoint.RecvBytes] in the flow's space.
func (f *Flow) RecvBytes(ctx context.Context, m Match) ([]byte, Status, error) {
	return recvBytes(ctx, f.inbox(), m)
}

// StartRecv is [Endpoint.StartRecv] in the flow's space.
func (f *Flow) StartRecv(ctx context.Context, m Match, buf Buffer, _ ...RecvOption) *Request {
	return (*Request)(f.inbox().StartRecv(ctx, m.inner, buf.inner()))
}

// Claim is [Endpoint.Claim] in the flow's space.
func (f *Flow) Claim(ctx context.Context, m Match) (*Message, error) { return claim(ctx, f.inbox(), m) }

// Subscribe is [Endpoint.Subscribe] in the flow's space.
func (f *Flow) Subscribe(ctx context.Context, m Match, _ ...SubscribeOption) *Subscription {
	return subscribe(ctx, f.inbox(), m)
}

func (f *Flow) inbox() link.Inbox { return (*link.Flow)(f).Inbox() }
