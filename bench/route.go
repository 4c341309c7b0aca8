package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"
)

const (
	loopback = "127.0.0.1"

	connectAttempts = 100
	connectPause    = 50 * time.Millisecond
)

// What weft, UCX and perftest say while their server is not ready.
var refusal = regexp.MustCompile(`(?i)connection refused|couldn't connect|unexpected CM event`)

// route is the way from a client on this host to a server.
type route struct {
	serverHost     string // for ssh; empty for this host
	address        string // that the client dials
	client, server port
}

var onLoopback = route{address: loopback}

// invocation is a program with its arguments, and the settings that are added to its environment.
type invocation struct{ settings, words []string }

// run starts a server, runs a client against it, and returns what the client printed.
func (r route) run(ctx context.Context, server, client invocation) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	ended, stop, err := r.serve(ctx, server)
	if err != nil {
		return "", err
	}
	// Servers buffer their output, so only a connection tells that one is ready.
	for attempt := 1; ; attempt++ {
		time.Sleep(connectPause)
		printed, err := output(ctx, client.settings, client.words[0], client.words[1:]...)
		if err == nil {
			stop()
			return printed, nil
		}
		if attempt == connectAttempts || len(ended) > 0 || !refusal.MatchString(err.Error()) {
			return "", errors.Join(err, fmt.Errorf("its server printed:\n%s", stop()))
		}
	}
}

// serve starts a server. stop ends it, and returns what it printed.
func (r route) serve(ctx context.Context, server invocation) (ended <-chan error, stop func() string, err error) {
	// No signal passes through ssh, so the server is ended by the end of its standard input.
	script := "exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec env " + quoted(server.settings) + quoted(server.words)
	cmd := command(ctx, nil, "sh", "-c", script)
	if r.serverHost != "" {
		cmd = command(ctx, nil, "ssh", "--", r.serverHost, "exec "+quoted(cmd.Args))
	}
	var printed strings.Builder
	cmd.Stdout, cmd.Stderr = &printed, &printed
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	result := make(chan error, 1)
	go func() { result <- cmd.Wait() }()
	return result, func() string {
		_ = input.Close()
		<-result
		return strings.TrimSpace(printed.String())
	}, nil
}

// quoted returns words as a shell reads them, with a space after each.
func quoted(words []string) string {
	var line strings.Builder
	for _, word := range words {
		line.WriteString("'" + strings.ReplaceAll(word, "'", `'\''`) + "' ")
	}
	return line.String()
}

// freePort returns a TCP port that is free on this host, and so most likely on the server's.
func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
