package main

import (
	"context"

	"github.com/weft/weft"
)

// train improves the server's weights, with no help from the server once it has the key.
func train(ctx context.Context, address string, steps int) error {
	worker, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer worker.Close()
	server, err := worker.Dial(ctx, address)
	if err != nil {
		return err
	}
	packed, _, err := server.RecvBytes(ctx, weft.Exact(tagKey))
	if err != nil {
		return err
	}
	var key weft.Key
	if err := key.UnmarshalBinary(packed); err != nil {
		return err
	}

	for range steps {
		if err := step(ctx, server, key); err != nil {
			return err
		}
	}

	// Once the server sees this worker as finished, every update above is there.
	if err := server.Fence(); err != nil {
		return err
	}
	if err := server.Apply(ctx, key, finishedAt, weft.AtomicAdd[uint64](1)); err != nil {
		return err
	}
	return server.Flush(ctx)
}

// step takes no lock: the weights that it reads may be a little stale, which gradient descent forgives.
func step(ctx context.Context, server *weft.Endpoint, key weft.Key) error {
	var words [features * word]byte
	if err := server.Get(ctx, key, weightsAt, words[:]); err != nil {
		return err
	}
	for i, delta := range decode(words[:]).correction(sample()) {
		if err := server.Apply(ctx, key, weightsAt+int64(i)*word, weft.AtomicAdd(toFixed(delta))); err != nil {
			return err
		}
	}
	return server.Apply(ctx, key, stepsAt, weft.AtomicAdd[uint64](1))
}
