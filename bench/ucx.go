package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

var ucxPeer = peer{"UCX", openUCX}

var (
	ucxTransports = map[transport]string{shm: "sm,self", tcp: "tcp,self"}
	ucxTests      = map[test]string{
		tagLatency: "tag_lat", tagRate: "tag_bw", tagBandwidth: "tag_bw", allocBandwidth: "tag_bw",
		fetchAdd: "ucp_fadd", putBandwidth: "ucp_put_bw", activeLatency: "ucp_am_lat",
	}
)

const (
	// A first run of each workload learns its speed, from at most so many messages and bytes.
	pilotMessages = 20_000
	pilotBytes    = 128 << 20

	connectAttempts = 100
	connectPause    = 50 * time.Millisecond
)

// ucx runs ucx_perftest in its thread-safe mode, with each side bound to a CPU of its own.
type ucx struct {
	program  string
	duration time.Duration
	counts   map[workload]int // what fills duration, since ucx_perftest takes no time limit
}

func openUCX(_ context.Context, opts options, _ weftBuild, _ io.Writer) (runner, error) {
	program, err := exec.LookPath(opts.ucxPath)
	if err != nil {
		return nil, fmt.Errorf("%w\ninstall UCX with `micromamba create -p DIR -c conda-forge ucx=1.22`, and pass -ucx DIR/bin/ucx_perftest", err)
	}
	return &ucx{program, opts.duration, map[workload]int{}}, nil
}

func (u *ucx) run(ctx context.Context, w workload) (float64, error) {
	if u.counts[w] == 0 {
		if _, err := u.runCount(ctx, w, max(min(pilotMessages, pilotBytes/max(w.size, 1)), 1)); err != nil {
			return 0, err
		}
	}
	got, err := u.runCount(ctx, w, u.counts[w])
	return w.figure(got), err
}

// runCount also sizes the workload's next run.
func (u *ucx) runCount(ctx context.Context, w workload, count int) (reading, error) {
	printed, err := u.runPair(ctx, w, count)
	if err != nil {
		return reading{}, err
	}
	got, err := parseUCX(printed)
	if err != nil {
		return reading{}, err
	}
	iterations := got.messagesPerSecond * u.duration.Seconds()
	if w.test == tagLatency || w.test == activeLatency {
		iterations /= 2 // each has a message either way
	}
	u.counts[w] = max(int(iterations), 1)
	return got, nil
}

func (u *ucx) runPair(ctx context.Context, w workload, count int) (string, error) {
	port, err := freePort()
	if err != nil {
		return "", err
	}
	settings := []string{"UCX_TLS=" + ucxTransports[w.transport], "UCX_NET_DEVICES=lo"}
	serving, stopServer := context.WithCancel(ctx)
	defer stopServer()
	served := make(chan error, 1)
	go func() {
		_, err := output(serving, settings, u.program, "-p", port, "-c", "0")
		served <- err
	}()

	// The server buffers its output, so only a connection tells that it is ready.
	for attempt := 1; ; attempt++ {
		time.Sleep(connectPause)
		printed, err := output(ctx, settings, u.program, "127.0.0.1", "-p", port, "-c", "1", "-M", "multi", "-f", "-v",
			"-t", ucxTests[w.test], "-s", strconv.Itoa(w.size), "-n", strconv.Itoa(count), "-w", strconv.Itoa(count/3+1))
		if err == nil {
			return printed, <-served
		}
		if attempt == connectAttempts || len(served) > 0 || !strings.Contains(err.Error(), "Connection refused") {
			stopServer()
			return "", errors.Join(err, <-served)
		}
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

// parseUCX reads the CSV's header and last row, among whatever else UCX logs.
func parseUCX(printed string) (reading, error) {
	var header, row []string
	for line := range strings.Lines(printed) {
		fields := strings.Split(strings.TrimSpace(line), ",")
		if fields[0] == "iterations" {
			header = fields
		} else if len(fields) == len(header) {
			row = fields
		}
	}
	column := func(name string) (value float64) {
		if i := slices.Index(header, name); i >= 0 && i < len(row) {
			value, _ = strconv.ParseFloat(row[i], 64)
		}
		return value
	}
	got := reading{column("50.0_percentile_lat"), column("overall_mr")}
	if got.medianMicroseconds <= 0 || got.messagesPerSecond <= 0 {
		return reading{}, fmt.Errorf("found no figures in ucx_perftest's output:\n%s", printed)
	}
	return got, nil
}
