package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/weft/weft"
)

// How many files the walk may be ahead of the output, which bounds memory.
const lookAhead = 1024

type job struct {
	path string
	sum  chan []byte // has room for the one answer
}

// coordinate prints the sums of the files under dir. The first failure anywhere cancels ctx,
// which ends every wait and kills every worker.
func coordinate(ctx context.Context, dir string, workers int) error {
	worker, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer worker.Close()
	listener, err := worker.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var tasks sync.WaitGroup
	start := func(task func() error) {
		tasks.Go(func() {
			if err := task(); err != nil {
				fail(err)
			}
		})
	}

	// Each job goes to whichever worker is free, and to the output in the walk's order.
	toHash, toPrint := make(chan job, lookAhead), make(chan job, lookAhead)
	for range workers {
		start(func() error { return runWorker(ctx, listener.Addr().String()) })
		start(func() error { return feed(ctx, listener, toHash) })
	}
	start(func() error { return list(ctx, dir, toPrint, toHash) })

	// The output is no task: if nobody reads it, a failure must still end the program.
	printed := make(chan error, 1)
	go func() { printed <- printSums(ctx, toPrint) }()
	select {
	case err := <-printed:
		if err != nil {
			fail(err)
		}
	case <-ctx.Done():
	}
	tasks.Wait()
	return context.Cause(ctx)
}

// runWorker starts a worker process, and returns once that has gone.
func runWorker(ctx context.Context, address string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "-serve", address)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	progress.Printf("started worker %d", cmd.Process.Pid)
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("worker %d: %w", cmd.Process.Pid, err)
	}
	return nil
}

// feed keeps one worker busy until no job is left.
func feed(ctx context.Context, listener *weft.Listener, jobs <-chan job) error {
	peer, err := listener.Accept(ctx)
	if err != nil {
		return err
	}
	progress.Printf("connected over %s", peer.Transport())
	piece := make([]byte, pieceSize)
	for job := range jobs {
		sum, err := hashAt(ctx, peer, job.path, piece)
		if err != nil {
			return err
		}
		job.sum <- sum
	}
	return peer.Shutdown(ctx)
}

// hashAt sends a file to peer and returns its answer.
func hashAt(ctx context.Context, peer *weft.Endpoint, path string, piece []byte) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for tag := tagPiece; tag != tagEnd; {
		n, err := io.ReadFull(file, piece)
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			tag = tagEnd
		} else if err != nil {
			return nil, err
		}
		if err := peer.Send(ctx, tag, piece[:n]); err != nil {
			return nil, fmt.Errorf("sending %s to a worker: %w", path, err)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	sum := make([]byte, sha256.Size)
	if _, err := peer.Recv(ctx, weft.Exact(tagSum), sum); err != nil {
		return nil, fmt.Errorf("waiting for a worker's sum of %s: %w", path, err)
	}
	return sum, nil
}
