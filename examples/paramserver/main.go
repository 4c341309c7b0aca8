// Paramserver fits a line to data that is spread over several processes.
//
// A server holds the weights in a region. Its workers, which are this program again, read and
// update them one-sidedly, while the server sleeps.
//
//	paramserver [-workers N] [-steps N]
package main

import (
	"context"
	"flag"
	"log"
	"os"

	"github.com/weft/weft"
)

// The region's layout, in 8-byte words: two counters, and then the weights.
const (
	word = 8

	finishedAt = 0 * word // how many workers are done
	stepsAt    = 1 * word // how many updates they have made
	weightsAt  = 2 * word
	regionSize = weightsAt + features*word
)

// The only message: the server gives each worker the region's key.
const tagKey weft.Tag = 1

func main() {
	workers := flag.Int("workers", 3, "how many worker processes to start, at least 1")
	steps := flag.Int("steps", 500, "how many updates each worker makes, at least 1")
	server := flag.String("join", "", "be a worker of the server at this `address`")
	flag.Parse()
	log.SetFlags(0)

	switch {
	case flag.NArg() > 0 || *workers < 1 || *steps < 1:
		flag.Usage()
		os.Exit(2)
	case *server != "":
		if err := train(context.Background(), *server, *steps); err != nil {
			log.Fatalf("paramserver: worker %d: %v", os.Getpid(), err)
		}
	default:
		if err := serve(context.Background(), *workers, *steps); err != nil {
			log.Fatalf("paramserver: %v", err)
		}
	}
}
