package main

import (
	"context"
	"encoding/binary"

	"github.com/weft/weft"
)

// ask tells a peer in eachAsking how many of something the next turn has.
func ask(ctx context.Context, peer *weft.Endpoint, count int) error {
	return peer.Send(ctx, tag, binary.LittleEndian.AppendUint32(nil, uint32(count)))
}

func eachAsking(ctx context.Context, peer *weft.Endpoint, do func(count int) error) error {
	for buf := make([]byte, 4); ; {
		if _, err := peer.Recv(ctx, weft.Exact(tag), buf); err != nil {
			return err
		}
		if err := do(int(binary.LittleEndian.Uint32(buf))); err != nil {
			return err
		}
	}
}

func answer(ctx context.Context, peer *weft.Endpoint) error { return peer.Send(ctx, tag, nil) }

func awaitAnswer(ctx context.Context, peer *weft.Endpoint) error {
	_, err := peer.Recv(ctx, weft.Exact(tag), nil)
	return err
}
