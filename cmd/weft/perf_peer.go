package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const peerFlag = "until-stdin-closes"

// peerProcess is a server that this process started. It exits when its standard input closes,
// which the system sees to even if this process is killed.
type peerProcess struct {
	address  string
	process  *exec.Cmd
	lifeline io.Closer
}

func startPeer(stderr io.Writer, cpuProfile string) (*peerProcess, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(self, "perf", "--listen", "127.0.0.1:0", "--"+peerFlag)
	if cpuProfile != "" {
		process.Args = append(process.Args, "--cpuprofile", cpuProfile+".peer")
	}
	process.Stderr = stderr
	lifeline, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, fmt.Errorf("starting the peer process: %w", err)
	}
	peer := &peerProcess{process: process, lifeline: lifeline}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return nil, cmp.Or(peer.stop(), fmt.Errorf("reading the peer process's address: %w", err))
	}
	peer.address = strings.TrimSpace(strings.TrimPrefix(line, listeningPrefix))
	return peer, nil
}

// stop returns once the peer has exited, and so has written its profile.
func (p *peerProcess) stop() error {
	_ = p.lifeline.Close()
	overdue := time.AfterFunc(patience, func() { _ = p.process.Process.Kill() })
	defer overdue.Stop()
	if err := p.process.Wait(); err != nil {
		return fmt.Errorf("the peer process: %w", err)
	}
	return nil
}
