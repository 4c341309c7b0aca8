package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"

	"github.com/weft/weft"
)

// serve lends the weights to workers that it starts, and prints what they make of them.
func serve(ctx context.Context, workers, steps int) error {
	server, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer server.Close()
	region, err := server.Alloc(regionSize, weft.RemoteRead|weft.RemoteWrite|weft.RemoteAtomic)
	if err != nil {
		return err
	}
	defer region.Close()
	listener, err := server.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}

	// A worker that fails ends the others, and every wait below.
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			if err := runWorker(ctx, listener.Addr().String(), steps); err != nil {
				fail(fmt.Errorf("a worker failed: %w", err))
			}
		})
	}
	if err := lend(ctx, listener, region, workers); err != nil {
		fail(err)
	} else {
		memory := region.Bytes()
		fmt.Printf("after %d updates: %.3f\n", binary.NativeEndian.Uint64(memory[stepsAt:]), decode(memory[weightsAt:]))
	}
	running.Wait()
	return context.Cause(ctx)
}

// lend gives each worker the key, and sleeps until all have finished.
func lend(ctx context.Context, listener *weft.Listener, region *weft.Region, workers int) error {
	key, err := region.Key().MarshalBinary()
	if err != nil {
		return err
	}
	for range workers {
		worker, err := listener.Accept(ctx)
		if err != nil {
			return err
		}
		fmt.Println("a worker joined over", worker.Transport())
		if err := worker.Send(ctx, tagKey, key); err != nil {
			return err
		}
	}
	for finished := uint64(0); finished < uint64(workers); {
		if finished, err = region.WaitChange(ctx, finishedAt, finished); err != nil {
			return err
		}
	}
	return nil
}

func runWorker(ctx context.Context, address string, steps int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	process := exec.CommandContext(ctx, self, "-join", address, "-steps", strconv.Itoa(steps))
	process.Stderr = os.Stderr
	return process.Run()
}
