// Actors supervises an actor on another node, through a panic and a restart of that node.
//
// A foreman spawns a squarer on the other node, which is this program again, and gives it one
// number after another. One makes the squarer panic, and its supervisor there restarts it. Then
// the node is killed and started anew. The foreman, who watches the squarer, spawns another and
// goes on.
//
//	actors
package main

import (
	"flag"
	"log"
	"log/slog"
	"os"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/weft/weft/remote"
)

func main() {
	port := flag.Int("serve", -1, "be the squarer's node, at this `port`")
	flag.Parse()
	log.SetFlags(0)

	switch {
	case flag.NArg() > 0:
		flag.Usage()
		os.Exit(2)
	case *port >= 0:
		serve(*port)
	default:
		if err := run(); err != nil {
			log.Fatalf("actors: %v", err)
		}
	}
}

func run() error {
	other, err := startProcess(0)
	if err != nil {
		return err
	}
	defer other.kill()
	system, node := startNode(0)
	defer node.Shutdown(true)

	halfway, done := make(chan struct{}), make(chan error, 1)
	system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor {
		return &foreman{node: node, address: other.address, number: 1, halfway: halfway, done: done}
	}))
	select {
	case err := <-done:
		return err
	case <-halfway:
	}

	other.kill()
	successor, err := startProcess(int(other.address.Port()))
	if err != nil {
		return err
	}
	defer successor.kill()
	return <-done
}

func startNode(port int, options ...remote.ConfigOption) (*actor.ActorSystem, *remote.Remote) {
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	node := remote.NewRemote(system, remote.Configure("127.0.0.1", port, options...))
	node.Start()
	return system, node
}
