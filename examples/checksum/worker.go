package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/weft/weft"
)

// serve hashes what the coordinator sends, until that shuts down or is lost.
func serve(ctx context.Context, address string) error {
	worker, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer worker.Close()
	coordinator, err := worker.Dial(ctx, address)
	if err != nil {
		return err
	}

	hash, piece := sha256.New(), make([]byte, pieceSize)
	for {
		status, err := coordinator.Recv(ctx, weft.Any(), piece)
		if errors.Is(err, io.EOF) {
			return worker.Shutdown(ctx)
		}
		if err != nil {
			return err
		}
		hash.Write(piece[:status.Len])
		if status.Tag == tagEnd {
			if err := coordinator.Send(ctx, tagSum, hash.Sum(nil)); err != nil {
				return err
			}
			hash.Reset()
		}
	}
}
