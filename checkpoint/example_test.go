package checkpoint_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/weft/weft"
	"github.com/weft/weft/checkpoint"
	"github.com/weft/weft/group"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	worker, err := weft.NewWorker()
	check(err)
	defer worker.Close()
	g, err := group.Join(ctx, worker) // run alone, it is a group of one
	check(err)
	defer g.Close()
	path, err := os.MkdirTemp("", "checkpoints")
	check(err)
	defer os.RemoveAll(path)

	weights := []float32{1, 2, 3}
	folder := checkpoint.NewFolder(path)
	_, err = folder.Save(ctx, g, checkpoint.Common("weights", weights))
	check(err)

	clear(weights)
	restored, err := folder.Restore(ctx, g, checkpoint.Common("weights", weights))
	check(err)
	fmt.Println(restored.Name(), weights)
	// Output: checkpoint-000001 [1 2 3]
}
