package main

import (
	"cmp"
	"io"
	"strings"
)

const peerFlag = "until-stdin-closes"

// peerProcess is a server that this process started.
type peerProcess struct {
	*child
	address string
}

func startPeer(stderr io.Writer, cpuProfile string) (*peerProcess, error) {
	args := []string{"perf", "--listen", "127.0.0.1:0", "--" + peerFlag}
	if cpuProfile != "" {
		args = append(args, "--cpuprofile", cpuProfile+".peer")
	}
	server, err := startChild(stderr, "the peer process", args...)
	if err != nil {
		return nil, err
	}
	line, err := server.readLine()
	if err != nil {
		return nil, cmp.Or(server.stop(), err)
	}
	return &peerProcess{server, strings.TrimPrefix(line, listeningPrefix)}, nil
}
