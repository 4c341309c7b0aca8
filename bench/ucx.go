package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

var ucxPeer = peer{"UCX", openUCX}

var (
	ucxTransports = map[transport]string{shm: "sm,self", tcp: "tcp,self", rdma: "ib,self"}
	ucxTests      = map[test]string{
		tagLatency: "tag_lat", tagRate: "tag_bw", tagBandwidth: "tag_bw", allocBandwidth: "tag_bw",
		fetchAdd: "ucp_fadd", putBandwidth: "ucp_put_bw", activeLatency: "ucp_am_lat",
	}
)

// ucx runs ucx_perftest in its thread-safe mode, with each side bound to a CPU of its own.
type ucx struct {
	route
	program string
}

func openUCX(_ context.Context, opts options, _ weftBuild, _ io.Writer) (runner, error) {
	program, err := findProgram(cmp.Or(opts.ucxPath, "ucx_perftest"))
	if err != nil {
		return nil, fmt.Errorf("%w\ninstall UCX with `micromamba create -p DIR -c conda-forge ucx=1.22`, and pass -ucx DIR/bin/ucx_perftest", err)
	}
	return counted{ucx{opts.route, program}.once, opts.duration, map[workload]int{}}, nil
}

func (u ucx) once(ctx context.Context, w workload, count int) (reading, error) {
	tcpPort, err := freePort()
	if err != nil {
		return reading{}, err
	}
	on := func(at port, args ...string) invocation {
		device := "lo"
		if w.transport == rdma {
			device = at.String()
		}
		settings := []string{"UCX_TLS=" + ucxTransports[w.transport], "UCX_NET_DEVICES=" + device}
		return invocation{settings, append([]string{u.program, "-p", tcpPort}, args...)}
	}
	printed, err := u.run(ctx, on(u.server, "-c", "0"), on(u.client, u.address, "-c", "1", "-M", "multi", "-f", "-v",
		"-t", ucxTests[w.test], "-s", strconv.Itoa(w.size), "-n", strconv.Itoa(count), "-w", strconv.Itoa(count/3+1)))
	if err != nil {
		return reading{}, err
	}
	return parseUCX(printed)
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
