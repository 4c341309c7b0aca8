package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A job is held to these, however many the host has.
const oneCPU, twoCPUs = "0", "0,1"

// jobRanks has the tests that are collectives.
var jobRanks = map[test]int{allReduceOf2: 2, allReduceOf8: 8}

// runJob runs a command under weft run, and returns what it printed.
func (r weftRunner) runJob(ctx context.Context, t transport, ranks int, cpus string, command ...string) (string, error) {
	launch := []string{"-c", cpus, r.program("weft"), "run", "-n", strconv.Itoa(ranks), "--"}
	return output(ctx, r.settings(t), "taskset", slices.Concat(launch, command)...)
}

// calls is what weft perf says of a collective.
type calls struct {
	Mean        float64 `json:"mean_us"`
	Allocations float64 `json:"allocations"`
}

func (r weftRunner) allReduce(ctx context.Context, w workload) (calls, error) {
	printed, err := r.runJob(ctx, w.transport, jobRanks[w.test], twoCPUs,
		r.program("weft"), "perf", "--json", "-t", "allreduce", "-s", strconv.Itoa(w.size), "-d", r.duration.String())
	if err != nil {
		return calls{}, err
	}
	var rows []struct {
		Transport transport `json:"transport"`
		Calls     *calls    `json:"calls"`
	}
	if err := json.Unmarshal([]byte(printed), &rows); err != nil || len(rows) != 1 || rows[0].Transport != w.transport || rows[0].Calls == nil {
		return calls{}, fmt.Errorf("expected a collective over %s from weft perf, but got:\n%s", w.transport, printed)
	}
	return *rows[0].Calls, nil
}

// allReduceAllocations is a gauge: those of an allreduce and the barrier after it, on the rank that makes the most.
type allReduceAllocations workload

func (allReduceAllocations) unit() string         { return "a call" }
func (allReduceAllocations) rounds(asked int) int { return min(asked, maxProbeRounds) }

func (a allReduceAllocations) read(ctx context.Context, weft weftRunner) (float64, error) {
	weft.duration *= 10 // so that even the largest size has many calls
	got, err := weft.allReduce(ctx, workload(a))
	return got.Allocations, err
}

// jobProbe is a gauge: the program in ./probe as the ranks of a job.
type jobProbe struct {
	ranks int
	cpus  string
	probe
}

func joinTime(ranks int) jobProbe {
	return jobProbe{ranks, twoCPUs, probe{shm, []string{"join"}, "s"}}
}

func barriersOnOneCPU(ranks int) jobProbe {
	return jobProbe{ranks, oneCPU, probe{shm, []string{"barriers"}, "s"}}
}

func scratchMemory(ranks, size int) jobProbe {
	return jobProbe{ranks, twoCPUs, probe{shm, []string{"-size", strconv.Itoa(size), "scratch"}, "MiB"}}
}

func (p jobProbe) read(ctx context.Context, weft weftRunner) (float64, error) {
	command := []string{weft.program("probe"), "-launched", strconv.FormatInt(time.Now().UnixNano(), 10)}
	printed, err := weft.runJob(ctx, p.transport, p.ranks, p.cpus, append(command, p.args...)...)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(printed), 64)
}
