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
