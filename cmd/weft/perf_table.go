package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/perf"
)

// Columns have fixed widths, since a row is printed before the next is known.
const perfColumns = "%-11s %-9s %8s %11s %11s %11s %12s %10s"

// perfTable prints each row as it comes.
type perfTable struct {
	out       io.Writer
	hasHeader bool
}

func (t *perfTable) add(r perf.Result) {
	if !t.hasHeader {
		t.hasHeader = true
		fmt.Fprintf(t.out, perfColumns+"\n", "test", "transport", "size", "iterations", "median µs", "p99 µs", "messages/s", "MB/s")
	}
	var median, p99, messages, megabytes string
	if r.Latency != nil {
		median, p99 = decimal(r.Latency.Median, 3), decimal(r.Latency.P99, 3)
	}
	if r.Throughput != nil {
		messages, megabytes = decimal(r.Throughput.Messages, 0), decimal(r.Throughput.Bytes/1e6, 1)
	}
	line := fmt.Sprintf(perfColumns,
		r.Test, r.Transport, perf.FormatSize(r.Size), strconv.Itoa(r.Iterations), median, p99, messages, megabytes)
	fmt.Fprintln(t.out, strings.TrimRight(line, " "))
}

func decimal(value float64, places int) string { return strconv.FormatFloat(value, 'f', places, 64) }
