package weft_test

import (
	"context"
	"fmt"

	"github.com/weft/weft"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// connect returns the two ends of a connection. In a real program they are in two processes.
func connect(ctx context.Context) (client, server *weft.Endpoint, worker *weft.Worker) {
	worker, err := weft.NewWorker()
	check(err)
	listener, err := worker.Listen("127.0.0.1:0")
	check(err)
	client, err = worker.Dial(ctx, listener.Addr().String())
	check(err)
	server, err = listener.Accept(ctx)
	check(err)
	return client, server, worker
}

func Example() {
	ctx := context.Background()
	server, err := weft.NewWorker()
	check(err)
	defer server.Close()
	listener, err := server.Listen("127.0.0.1:0")
	check(err)

	client, err := weft.NewWorker() // usually in another process
	check(err)
	defer client.Close()
	peer, err := client.Dial(ctx, listener.Addr().String())
	check(err)
	check(peer.Send(ctx, 7, []byte("hello")))

	data, status, err := server.RecvBytes(ctx, weft.Any())
	check(err)
	fmt.Printf("tag %d: %s\n", status.Tag, data)
	// Output: tag 7: hello
}

func ExampleMasked() {
	ctx := context.Background()
	client, server, worker := connect(ctx)
	defer worker.Close()

	const urgent weft.Tag = 1 << 63
	check(client.Send(ctx, 1, []byte("routine")))
	check(client.Send(ctx, urgent|2, []byte("urgent")))

	for _, m := range []weft.Match{weft.Masked(urgent, urgent), weft.Any()} {
		data, _, err := server.RecvBytes(ctx, m)
		check(err)
		fmt.Printf("%s\n", data)
	}
	// Output:
	// urgent
	// routine
}

func ExampleEndpoint_Claim() {
	ctx := context.Background()
	client, server, worker := connect(ctx)
	defer worker.Close()

	send := client.StartSend(ctx, 1, weft.Vector([]byte("head"), make([]byte, 1<<20)))

	claim, err := server.Claim(ctx, weft.Exact(1))
	check(err)
	head, body := make([]byte, 4), make([]byte, claim.Status().Len-4)
	_, err = claim.Into(ctx, weft.Vector(head, body))
	check(err)
	_, err = send.Wait()
	check(err)
	fmt.Printf("%s and %d bytes\n", head, len(body))
	// Output: head and 1048576 bytes
}

func ExampleEndpoint_Subscribe() {
	ctx := context.Background()
	client, server, worker := connect(ctx)
	defer worker.Close()

	check(client.Send(ctx, 1, []byte("warp")))
	check(client.Send(ctx, 2, []byte("weft")))
	check(client.Shutdown(ctx))

	sub := server.Subscribe(ctx, weft.Any())
	for delivery := range sub.C() {
		fmt.Printf("%d %s\n", delivery.Tag, delivery.Data)
	}
	fmt.Println(sub.Err())
	// Output:
	// 1 warp
	// 2 weft
	// EOF
}
