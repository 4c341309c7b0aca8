package etcd_test

import (
	"context"
	"fmt"
	"log"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weft/weft"
	"github.com/weft/weft/group"
	"github.com/weft/weft/group/etcd"
)

// Each rank runs this, with WEFT_SECRET set. It needs an etcd server, so the tests only compile it.
func ExampleNewStore() {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{"127.0.0.1:2379"}})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()
	worker, err := weft.NewWorker()
	if err != nil {
		log.Panic(err)
	}
	defer worker.Close()

	g, err := group.Join(context.Background(), worker, group.WithStore(etcd.NewStore(client, "train-42")))
	if err != nil {
		log.Panic(err)
	}
	defer g.Close()
	fmt.Printf("rank %d of %d\n", g.Rank(), g.Size())
}
