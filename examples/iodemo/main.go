// Iodemo has clients and servers exchange verified requests of mixed sizes, reconnect after a
// loss, and report counts. Its chaos command starts a few of each, and kills, stops and cuts them off.
//
//	iodemo -listen 127.0.0.1:7000    # a server
//	iodemo 127.0.0.1:7000 ...        # a client of each address
//	iodemo chaos -transport shm -duration 10m
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	_ "github.com/weft/weft/rdma" // adds the transport
)

// pace is the timing that a driver and its nodes share.
type pace struct{ pause, timeout, patience time.Duration }

func (p *pace) addFlags(flags *flag.FlagSet) {
	flags.DurationVar(&p.pause, "pause", 40*time.Millisecond, "a connection's mean pause between rounds")
	flags.DurationVar(&p.timeout, "timeout", time.Second, "the peer timeout")
	flags.DurationVar(&p.patience, "patience", 15*time.Second, "how long a wait may last before it is a hang; several peer timeouts")
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	command, args := nodeCommand, os.Args[1:]
	if len(args) > 0 && args[0] == "chaos" {
		command, args = chaosCommand, args[1:]
	}
	err := command(ctx, args)
	stop()
	if err != nil {
		log.Fatalf("iodemo: %v", err)
	}
}

func nodeCommand(ctx context.Context, args []string) error {
	var timing pace
	flags := flag.NewFlagSet("iodemo", flag.ExitOnError)
	timing.addFlags(flags)
	listen := flags.String("listen", "", "serve at this `address`")
	driven := flags.Bool("driven", false, "take orders and report in JSON, as chaos has its nodes do")
	flags.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: iodemo [flags] [SERVER...]\n       iodemo chaos [flags]")
		flags.PrintDefaults()
	}
	_ = flags.Parse(args) // exits on an error
	if *listen == "" && flags.NArg() == 0 && !*driven || timing.pause <= 0 {
		flags.Usage()
		os.Exit(2)
	}
	if *driven {
		return runDriven(ctx, timing, *listen)
	}
	return runAlone(ctx, timing, *listen, flags.Args())
}

func chaosCommand(ctx context.Context, args []string) error {
	var p plan
	flags := flag.NewFlagSet("iodemo chaos", flag.ExitOnError)
	p.addFlags(flags)
	flags.StringVar(&p.transport, "transport", "tcp", "shm, rdma, tcp or self")
	flags.StringVar(&p.serverDevices, "server-devices", "", "with rdma, the servers' WEFT_NET_DEVICES, if the clients' is not to apply")
	flags.DurationVar(&p.duration, "duration", time.Minute, "how long faults go on; the checks add a few seconds")
	flags.IntVar(&p.servers, "servers", 3, "how many servers, at least 2")
	flags.IntVar(&p.clients, "clients", 3, "how many clients, at least 2")
	flags.Uint64Var(&p.seed, "seed", rand.Uint64N(1e9), "chooses the faults") //nolint:gosec // no secret
	flags.BoolVar(&p.verbose, "v", false, "print each fault and wait")
	_ = flags.Parse(args) // exits on an error
	known := slices.Contains([]string{"shm", "rdma", "tcp", "self"}, p.transport)
	if !known || flags.NArg() > 0 || min(p.servers, p.clients) < 2 || min(p.pause, p.timeout, p.duration) <= 0 {
		flags.Usage()
		os.Exit(2)
	}
	return runChaos(ctx, p)
}
