package weft

import (
	"context"

	"github.com/weft/weft/actors/endpoint/link"
)

// Message is a message that has been claimed, and has yet to land.
// The sender of a large one waits until it has.
type Message link.Message

// Status describes the message.
func (m *Message) Status() Status { return statusOf((*link.Message)(m).Status()) }

// Arrived reports whether the payload came with the message, so that Into will not wait for the peer.
// That is so for most of those up to 8 KiB.
func (m *Message) Arrived() bool { return (*link.Message)(m).Arrived() }

// Into receives the message into buf. The message is matched already, so this runs to its end
// even if ctx ends. It gives [ErrWithdrawn] if the send has been cancelled meanwhile, and
// [ErrClosed] after Into or Discard.
func (m *Message) Into(ctx context.Context, buf Buffer) (Status, error) {
	return received((*link.Message)(m).Into(ctx, buf.inner()))
}

// Discard drops the message, and its sender sees success. After Into it does nothing.
func (m *Message) Discard() { (*link.Message)(m).Discard() }

func claim(ctx context.Context, inbox link.Inbox, m Match) (*Message, error) {
	claimed, err := inbox.Claim(ctx, m.inner)
	return (*Message)(claimed), err
}

func recvBytes(ctx context.Context, inbox link.Inbox, m Match) ([]byte, Status, error) {
	data, status, err := inbox.RecvBytes(ctx, m.inner)
	return data, statusOf(status), err
}
