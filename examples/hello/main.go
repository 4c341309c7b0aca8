// Hello has a worker dial itself and send one message. Between two processes the calls are the same.
package main

import (
	"context"
	"fmt"

	"github.com/weft/weft"
)

func main() {
	ctx := context.Background()
	worker, err := weft.NewWorker()
	check(err)
	defer worker.Close()

	listener, err := worker.Listen("127.0.0.1:0")
	check(err)
	peer, err := worker.Dial(ctx, listener.Addr().String())
	check(err)

	check(peer.Send(ctx, 7, []byte("hello, weft")))
	data, status, err := worker.RecvBytes(ctx, weft.Exact(7))
	check(err)
	fmt.Printf("tag %d: %s\n", status.Tag, data)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
