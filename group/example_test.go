package group_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weft/weft"
	"github.com/weft/weft/group"
)

// Under `weft run -n 4` this prints a mean over four ranks. Alone, a process is a group of one.
func Example() {
	ctx := context.Background()
	worker, err := weft.NewWorker()
	if err != nil {
		log.Panic(err)
	}
	defer worker.Close()
	g, err := group.Join(ctx, worker)
	if err != nil {
		log.Panic(err)
	}
	defer g.Close()

	loss := []float32{0.5}
	if err := group.AllReduce(ctx, g, loss, loss, group.Sum); err != nil {
		log.Panic(err)
	}
	fmt.Printf("rank %d of %d: mean loss %g\n", g.Rank(), g.Size(), loss[0]/float32(g.Size()))
	// Output: rank 0 of 1: mean loss 0.5
}
