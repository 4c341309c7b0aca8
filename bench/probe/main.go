// Command probe prints one figure about its own use of resources, while it is connected to a
// peer process that it starts.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/weft/weft"
)

const (
	tag     weft.Tag = 1
	timeout          = time.Minute
)

// scenario is what the two processes do once they are connected.
type scenario struct {
	// peerDone ends when the other half has returned. That process stays connected after it.
	measure func(ctx context.Context, peer *weft.Endpoint, peerDone io.Reader) (float64, error)
	assist  func(ctx context.Context, peer *weft.Endpoint, size int) error
}

var scenarios = map[string]scenario{
	"allocations": {allocationsPerCall, echo},
	"idle":        {idleCPUPercent, greet},
	"flood":       {floodedMebibytes, flood},
}

func main() {
	size := flag.Int("size", 8, "the size of a flood's messages")
	parent := flag.String("parent", "", "be the peer of the probe at this `address`")
	flag.Parse()
	if err := run(flag.Arg(0), *parent, *size); err != nil {
		fmt.Fprintln(os.Stderr, "probe:", err)
		os.Exit(1)
	}
}

func run(name, parent string, size int) error {
	chosen, known := scenarios[name]
	if !known {
		return errors.New("name one of allocations, idle and flood")
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	worker, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer worker.Close()
	if parent != "" {
		return chosen.runPeer(ctx, worker, parent, size)
	}
	return chosen.runMeasured(ctx, worker)
}

func (s scenario) runMeasured(ctx context.Context, worker *weft.Worker) error {
	listener, err := worker.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	process := exec.CommandContext(ctx, self, append([]string{"-parent", listener.Addr().String()}, os.Args[1:]...)...)
	process.Stderr = os.Stderr
	peerDone, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	defer func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	}()
	peer, err := listener.Accept(ctx)
	if err != nil {
		return err
	}
	figure, err := s.measure(ctx, peer, peerDone)
	if err != nil {
		return err
	}
	if err := peer.Err(); err != nil {
		return fmt.Errorf("the peer did not stay to the end: %w", err)
	}
	fmt.Println(figure)
	return nil
}

func (s scenario) runPeer(ctx context.Context, worker *weft.Worker, address string, size int) error {
	parent, err := worker.Dial(ctx, address)
	if err != nil {
		return err
	}
	if err := s.assist(ctx, parent, size); err != nil {
		return err
	}
	_ = os.Stdout.Close()
	select {
	case <-parent.Done():
	case <-ctx.Done():
	}
	return nil
}
