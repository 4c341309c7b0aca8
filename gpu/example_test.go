package gpu_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/gpu"
)

// These examples need a GPU, so they are only compiled. The program in examples/gpu is run.

func ExampleOpen() {
	var peer *weft.Endpoint // from Dial or Accept
	ctx := context.Background()

	device, err := gpu.Open("cuda:0")
	if err != nil {
		log.Print(err)
		return
	}
	defer device.Close()
	tensor, err := device.Alloc(1 << 20)
	if err != nil {
		log.Print(err)
		return
	}
	defer func() { _ = tensor.Free(ctx) }()

	status, err := peer.StartRecv(ctx, weft.Exact(7), tensor.Buffer()).Wait()
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Printf("kernels can read %d bytes at %#x\n", status.Len, tensor.Pointer())
}

func ExampleDevice_Wrap() {
	var (
		peer    *weft.Endpoint // from Dial or Accept
		device  *gpu.Device    // from Open
		pointer uintptr        // from cudaMalloc
		stream  uintptr        // the cudaStream_t whose kernels write there
	)

	gradients, err := device.Wrap(pointer, 1<<20, gpu.After(stream))
	if err != nil {
		log.Fatal(err)
	}
	// The send waits for the kernels that the stream holds now, so the program need not.
	request := peer.StartSend(context.Background(), 7, gradients.Buffer())

	// Once it has ended, the memory may be written again, or freed.
	if _, err := request.Wait(); err != nil {
		log.Fatal(err)
	}
}

func ExampleLocate() {
	var pointer uintptr // from another library

	info, err := gpu.Locate(pointer)
	if err != nil {
		log.Fatal(err) // it points into no GPU's memory
	}
	device, err := gpu.Open(info.Name)
	if err != nil {
		log.Fatal(err)
	}
	defer device.Close()
	fmt.Printf("%#x is on %s (%s)\n", pointer, info.Name, info.Model)
}
