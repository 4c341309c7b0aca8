package rdma_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	_ "github.com/weft/weft/rdma"
)

// The import is all that it takes. The same program runs on a host without RDMA, and can say why it has none.
func Example() {
	ctx := context.Background()
	worker, err := weft.NewWorker()
	if err != nil {
		log.Panic(err)
	}
	defer worker.Close()
	for _, unusable := range worker.Stats().Unusable {
		log.Printf("no %s: %s", unusable.From, unusable.Reason)
	}

	listener, err := worker.Listen("127.0.0.1:0")
	if err != nil {
		log.Panic(err)
	}
	peer, err := worker.Dial(ctx, listener.Addr().String()) // from another host, peer.Transport() may be "rdma"
	if err != nil {
		log.Panic(err)
	}
	if err := peer.Send(ctx, 7, []byte("hello")); err != nil {
		log.Panic(err)
	}
	data, _, err := worker.RecvBytes(ctx, weft.Exact(7))
	fmt.Println(string(data), err)
	// Output: hello <nil>
}
