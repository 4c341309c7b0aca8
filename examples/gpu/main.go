// Gpu sends a buffer from one process's GPU to another's, which checks it.
//
//	gpu receive 127.0.0.1:7000 [DEVICE]
//	gpu send 127.0.0.1:7000 [DEVICE]
//
// DEVICE is a name such as cuda:1. Without it, the first GPU serves.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/weft/weft"
	"github.com/weft/weft/gpu"
)

const (
	tensorTag  weft.Tag = 7
	tensorSize          = 16 << 20
)

type role func(ctx context.Context, worker *weft.Worker, address string, tensor weft.Buffer) error

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	roles := map[string]role{"send": send, "receive": receive}
	if len(args) == 2 {
		args = append(args, "")
	}
	if len(args) != 3 || roles[args[0]] == nil {
		return errors.New("usage: gpu send|receive HOST:PORT [DEVICE]")
	}
	play, address, name := roles[args[0]], args[1], args[2]

	device, err := gpu.Open(name)
	if err != nil {
		return err
	}
	defer device.Close()
	worker, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer worker.Close()
	tensor, err := device.Alloc(tensorSize)
	if err != nil {
		return err
	}
	return errors.Join(play(ctx, worker, address, tensor.Buffer()), tensor.Free(ctx))
}

func send(ctx context.Context, worker *weft.Worker, address string, tensor weft.Buffer) error {
	if _, err := tensor.WriteAt(contents(), 0); err != nil {
		return err
	}
	peer, err := worker.Dial(ctx, address)
	if err != nil {
		return err
	}
	if _, err := peer.StartSend(ctx, tensorTag, tensor).Wait(); err != nil {
		return err
	}
	fmt.Printf("sent %d bytes over %s\n", tensor.Len(), peer.Transport())
	return peer.Shutdown(ctx)
}

func receive(ctx context.Context, worker *weft.Worker, address string, tensor weft.Buffer) error {
	listener, err := worker.Listen(address)
	if err != nil {
		return err
	}
	fmt.Println("listening on", listener.Addr())
	peer, err := listener.Accept(ctx)
	if err != nil {
		return err
	}
	status, err := peer.StartRecv(ctx, weft.Exact(tensorTag), tensor).Wait()
	if err != nil {
		return err
	}
	if err := peer.Shutdown(ctx); err != nil {
		return err
	}

	// A real program would hand the memory's Pointer to a kernel. Only the check needs the host.
	got := make([]byte, status.Len)
	if _, err := tensor.ReadAt(got, 0); err != nil {
		return err
	}
	if !bytes.Equal(got, contents()) {
		return errors.New("the GPU does not hold the expected bytes")
	}
	fmt.Printf("received %d bytes, all correct\n", status.Len)
	return nil
}

// contents returns the same random bytes in every process.
func contents() []byte {
	data := make([]byte, tensorSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}
