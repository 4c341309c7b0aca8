package group_test

import (
	"context"
	"errors"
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

// alone makes the group that the examples run in, which a launcher would make larger.
func alone(ctx context.Context) (*weft.Worker, *group.Group) {
	worker, err := weft.NewWorker()
	if err != nil {
		log.Panic(err)
	}
	g, err := group.Join(ctx, worker)
	if err != nil {
		log.Panic(err)
	}
	return worker, g
}

// A step that fails because a rank is lost is done again by the survivors.
func ExampleGroup_Reform() {
	ctx := context.Background()
	worker, g := alone(ctx) // from weft.NewWorker and group.Join
	defer worker.Close()
	defer func() { g.Close() }()

	for step := 0; step < 2; {
		samples := []int{32}
		err := group.AllReduce(ctx, g, samples, samples, group.Sum)
		if err != nil && !errors.Is(err, group.ErrFailed) {
			log.Panic(err)
		}
		// One rank may finish a step that another does not, so they settle whether it counts.
		everywhere, err := g.Agree(ctx, err == nil)
		if err != nil {
			log.Panic(err)
		}
		if everywhere.Yes {
			fmt.Printf("step %d: %d samples\n", step, samples[0])
			step++
			continue
		}
		survivors, err := g.Reform(ctx)
		if err != nil {
			log.Panic(err) // this rank is out
		}
		g = survivors
	}
	// Output:
	// step 0: 32 samples
	// step 1: 32 samples
}

// Each rank adds to a counter in rank 0's memory, without that rank's help.
func ExampleExpose() {
	ctx := context.Background()
	worker, g := alone(ctx) // from weft.NewWorker and group.Join
	defer worker.Close()
	defer g.Close()

	region, err := worker.Alloc(8, weft.RemoteRead|weft.RemoteWrite|weft.RemoteAtomic)
	if err != nil {
		log.Panic(err)
	}
	defer region.Close()
	window, err := group.Expose(ctx, g, region)
	if err != nil {
		log.Panic(err)
	}
	defer window.Close()

	if err := group.Accumulate(ctx, window, 0, 0, []int64{5}, group.Sum); err != nil {
		log.Panic(err)
	}
	if err := window.Fence(ctx); err != nil {
		log.Panic(err)
	}
	if g.Rank() == 0 {
		fmt.Println(group.AsNumbers[int64](region.Bytes()))
	}
	// Output: [5]
}
