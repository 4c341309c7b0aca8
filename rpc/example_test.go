package rpc_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/rpc"
)

func Example() {
	worker, err := weft.NewWorker()
	if err != nil {
		log.Panic(err)
	}
	defer worker.Close()
	listener, err := worker.Listen("127.0.0.1:0")
	if err != nil {
		log.Panic(err)
	}

	server := rpc.NewServer()
	rpc.Handle(server, "greet", func(_ context.Context, name string) (string, error) {
		if name == "" {
			return "", rpc.Errorf(rpc.InvalidArgument, "a name is needed")
		}
		return "hello, " + name, nil
	})
	go server.Serve(listener) //nolint:errcheck // the calls would fail
	defer server.Close()

	client := rpc.Dial(worker, listener.Addr().String()) // usually in another process
	defer client.Close()
	fmt.Println(rpc.Call[string](context.Background(), client, "greet", "weft"))
	_, err = rpc.Call[string](context.Background(), client, "greet", "")
	fmt.Println(errors.Is(err, rpc.InvalidArgument), err)
	// Output:
	// hello, weft <nil>
	// true rpc: invalid argument: a name is needed
}

func ExampleOpen() {
	worker, err := weft.NewWorker()
	if err != nil {
		log.Panic(err)
	}
	defer worker.Close()
	listener, err := worker.Listen("127.0.0.1:0")
	if err != nil {
		log.Panic(err)
	}

	server := rpc.NewServer()
	rpc.HandleStream(server, "countdown", func(_ context.Context, s *rpc.ServerStream[int, int]) error {
		n, err := s.Recv()
		for ; n > 0 && err == nil; n-- {
			err = s.Send(n)
		}
		return err
	})
	go server.Serve(listener) //nolint:errcheck // the calls would fail
	defer server.Close()

	client := rpc.Dial(worker, listener.Addr().String())
	defer client.Close()
	stream, err := rpc.Open[int, int](context.Background(), client, "countdown")
	if err != nil {
		log.Panic(err)
	}
	defer stream.Close()
	if err := stream.Send(2); err != nil {
		log.Panic(err)
	}
	for range 3 {
		fmt.Println(stream.Recv())
	}
	// Output:
	// 2 <nil>
	// 1 <nil>
	// 0 EOF
}
