package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// doubled is a gauge: a metric of a benchmark of package rdma, which runs against a double of libibverbs.
type doubled struct {
	benchmark, metric string
	printedIn         string
}

func (d doubled) unit() string             { return d.printedIn }
func (doubled) effort(asked effort) effort { return asked }

func (d doubled) read(ctx context.Context, weft weftRunner) (float64, error) {
	program := weft.program("rdma.test")
	if err := weft.buildOnce(ctx, program, "test", "-C", "..", "-c", "-o", program, "./rdma"); err != nil {
		return 0, err
	}
	printed, err := output(ctx, nil, program, "-test.run=^$", "-test.bench=^Benchmark"+d.benchmark+"$", "-test.benchtime="+weft.duration.String())
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(printed)
	if i := slices.Index(fields, d.metric); i > 0 {
		return strconv.ParseFloat(fields[i-1], 64)
	}
	return 0, fmt.Errorf("found no %s in the benchmark's output:\n%s", d.metric, printed)
}
