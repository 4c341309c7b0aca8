package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/asynkron/protoactor-go/actor"
)

// serve is the peer. It shuts down in order when its input ends.
func serve(port int) {
	system, n := startNode(port)
	n.Register("counter", actor.PropsFromProducer(func() actor.Actor { return new(counter) }))
	n.Register("recorder", actor.PropsFromProducer(func() actor.Actor { return new(recorder) }))
	if _, err := system.Root.SpawnNamed(actor.PropsFromFunc(echo), "echo"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(system.Address())
	_, _ = io.Copy(io.Discard, os.Stdin)
	n.Shutdown(true)
}

// peer is this program again, in another process.
type peer struct {
	address string
	cmd     *exec.Cmd
	input   io.Closer
}

func startPeer(port int) (*peer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &peer{cmd: exec.Command(self, "-port", strconv.Itoa(port), "peer")}
	p.cmd.Stderr = os.Stderr
	if p.input, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		p.kill()
		return nil, fmt.Errorf("the peer gave no address: %w", err)
	}
	p.address = strings.TrimSpace(line)
	return p, nil
}

func (p *peer) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	_ = p.cmd.Wait()
}
