// Actors is one program for two remoting packages: weft's, and with the build tag protoactor,
// protoactor-go's own. The two remote_*.go files differ only in their import.
//
//	actors behaviour           prints what a program sees of a peer, and of its failure
//	actors [-d 300ms] request  prints the median round trip of a request, in µs
//	actors [-d 300ms] oneway   prints the millions of messages a second that an actor receives
//
// Each starts its own peer process. WEFT_TRANSPORTS chooses weft's transport.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"time"
)

const anyPort = 0

func main() {
	duration := flag.Duration("d", 300*time.Millisecond, "how long to measure")
	port := flag.Int("port", anyPort, "where the peer listens")
	flag.Parse()
	log.SetFlags(0)

	var err error
	switch flag.Arg(0) {
	case "behaviour":
		err = observe()
	case "request":
		err = measure(roundTrip, *duration)
	case "oneway":
		err = measure(messageRate, *duration)
	case "peer":
		serve(*port)
	default:
		fmt.Fprintln(os.Stderr, "usage: actors [-d 300ms] behaviour|request|oneway")
		os.Exit(2)
	}
	if err != nil {
		log.Fatalf("actors: %v", err)
	}
}
