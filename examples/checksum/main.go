// Checksum prints the SHA-256 of every regular file under a folder, as sha256sum would.
//
// A coordinator reads the files, and worker processes, which are this program again, hash them.
//
//	checksum [-workers N] [-v] DIR
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/weft/weft"
	_ "github.com/weft/weft/rdma" // adds the transport
)

// A file travels in pieces. The last is tagged as its end, and the worker answers that with the sum.
const (
	tagPiece weft.Tag = iota
	tagEnd
	tagSum

	pieceSize = 1 << 20
)

var progress = log.New(io.Discard, "", 0)

func main() {
	workers := flag.Int("workers", min(runtime.NumCPU(), 8), "how many worker processes to start, at least 1")
	verbose := flag.Bool("v", false, "report on the workers to standard error")
	coordinator := flag.String("serve", "", "be a worker of the coordinator at this `address`")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: checksum [-workers N] [-v] DIR")
		flag.PrintDefaults()
	}
	flag.Parse()
	log.SetFlags(0)
	if *verbose {
		progress.SetOutput(os.Stderr)
	}

	switch {
	case *coordinator != "":
		if err := serve(context.Background(), *coordinator); err != nil {
			log.Fatalf("checksum: worker %d: %v", os.Getpid(), err)
		}
	case flag.NArg() == 1 && *workers > 0:
		// No signal may end the coordinator before it has ended its workers.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err := coordinate(ctx, flag.Arg(0), *workers)
		stop()
		if err != nil {
			log.Fatalf("checksum: %v", err)
		}
	default:
		flag.Usage()
		os.Exit(2)
	}
}
