// Command calls prints one figure about calls to an echo server in a second process, by package
// rpc or, if built with the tag grpc, by gRPC. With WEFT_TRANSPORTS=shm that gets a Unix socket.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/wrapperspb"
)

type message = wrapperspb.BytesValue

// record is a small struct that travels as JSON.
type record struct {
	Key     string `json:"key"`
	Version int    `json:"version"`
	Deleted bool   `json:"deleted"`
}

// system is one way to make calls. Its servers and clients last as long as their process.
type system interface {
	serve() (address string, err error)
	dial(address string) (client, error)
}

type client interface {
	echo(context.Context, *message) (*message, error)
	echoRecord(context.Context, record) (record, error)
}

func main() {
	serve := flag.Bool("serve", false, "be the server, until standard input ends")
	duration := flag.Duration("d", 300*time.Millisecond, "how long to measure")
	profile := flag.String("cpuprofile", "", "write CPU profiles to this `path`, and the server's beside it")
	flag.Parse()
	var s system = weftSystem{}
	if byGRPC {
		s = grpcSystem{unix: os.Getenv("WEFT_TRANSPORTS") == "shm", bulk: flag.Arg(0) == "echo"}
	}
	run := func() error { return runClient(s, flag.Arg(0), *duration) }
	if *serve {
		run = func() error { return runServer(s) }
	}
	if err := profiled(*profile, *serve, run); err != nil {
		fmt.Fprintln(os.Stderr, "calls:", err)
		os.Exit(1)
	}
}

func profiled(path string, server bool, run func() error) error {
	if path == "" {
		return run()
	}
	if server {
		path += ".server"
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return run()
}

func runServer(s system) error {
	address, err := s.serve()
	if err != nil {
		return err
	}
	fmt.Println(address)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func runClient(s system, name string, duration time.Duration) error {
	measure, known := measures[name]
	if !known {
		return fmt.Errorf("name one of %v", slices.Sorted(maps.Keys(measures)))
	}
	server := exec.Command(os.Args[0], slices.Insert(os.Args[1:], 0, "-serve")...)
	server.Stderr = os.Stderr
	stdin, _ := server.StdinPipe() // or else Start fails
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		return err
	}
	defer server.Wait() //nolint:errcheck // it prints its own error
	defer stdin.Close()
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return err
	}
	c, err := s.dial(strings.TrimSpace(address))
	if err != nil {
		return err
	}
	figure, err := measure(c, duration)
	if err == nil {
		fmt.Println(figure)
	}
	return err
}
