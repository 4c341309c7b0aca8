package gpu_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/gpu"
)

// A program can take a GPU if there is one, and the host's memory otherwise. Both are a Buffer.
func Example() {
	buffer := weft.Bytes(make([]byte, 5))
	if device, err := gpu.Open(""); err == nil { // the first of any back end
		defer device.Close()
		tensor, err := device.Alloc(5)
		if err != nil {
			log.Panic(err)
		}
		defer func() { _ = tensor.Free(context.Background()) }()
		buffer = tensor.Buffer()
	}

	if _, err := buffer.WriteAt([]byte("hello"), 0); err != nil {
		log.Panic(err)
	}
	back := make([]byte, buffer.Len())
	_, err := buffer.ReadAt(back, 0)
	fmt.Println(string(back), err)
	// Output: hello <nil>
}

// The other examples need a GPU, so they are only compiled. The program in examples/gpu is run.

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
