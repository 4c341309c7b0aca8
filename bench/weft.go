package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// mode is a value of WEFT_PROGRESS.
type mode int

const (
	auto mode = iota
	pinned
)

var modes = [...]mode{auto, pinned}

func (m mode) String() string { return [...]string{auto: "auto", pinned: "pinned"}[m] }

// weftBuild is weft's tool and the probe, built from this tree.
type weftBuild struct {
	folder   string
	duration time.Duration   // of a run
	built    map[string]bool // the other programs, each on first need
}

func buildWeft(ctx context.Context, folder string, duration time.Duration) (weftBuild, error) {
	for _, args := range [][]string{
		{"build", "-C", "..", "-o", folder, "./cmd/weft"},
		{"build", "-o", folder, "./probe"},
	} {
		if _, err := output(ctx, nil, "go", args...); err != nil {
			return weftBuild{}, fmt.Errorf("building, which works only from the bench folder: %w", err)
		}
	}
	return weftBuild{folder, duration, map[string]bool{}}, nil
}

// buildOnce runs go with args, unless program has been built.
func (b weftBuild) buildOnce(ctx context.Context, program string, args ...string) (err error) {
	if !b.built[program] {
		_, err = output(ctx, nil, "go", args...)
		b.built[program] = err == nil
	}
	return err
}

func (b weftBuild) program(name string) string { return filepath.Join(b.folder, name) }
func (b weftBuild) in(m mode) weftRunner       { return weftRunner{weftBuild: b, mode: m} }

type weftRunner struct {
	weftBuild
	mode  mode
	extra []string // settings
}

func (r weftRunner) settings(t transport) []string {
	return append([]string{"WEFT_TRANSPORTS=" + string(t), "WEFT_NET_DEVICES=lo", "WEFT_PROGRESS=" + r.mode.String()}, r.extra...)
}

func (r weftRunner) run(ctx context.Context, w workload) (float64, error) {
	if _, ok := services[w.test]; ok {
		return rival{weftRunner: r}.run(ctx, w)
	}
	if _, ok := jobRanks[w.test]; ok {
		return r.allReduce(ctx, w)
	}
	printed, err := output(ctx, r.settings(w.transport), r.program("weft"), append([]string{"perf"}, w.perfArgs(r.duration)...)...)
	if err != nil {
		return 0, err
	}
	return w.figureIn(printed)
}

func (w workload) perfArgs(duration time.Duration) []string {
	return append([]string{"--json", "-s", strconv.Itoa(w.size), "-d", duration.String(), "-t"}, strings.Fields(string(w.test))...)
}

// figureIn reads what weft perf printed for the workload.
func (w workload) figureIn(printed string) (float64, error) {
	got, err := parseWeft(printed, w.transport, 1)
	if err != nil {
		return 0, err
	}
	return w.figure(got[0]), nil
}

// parseWeft reads what weft perf printed, which must be so many rows over t.
func parseWeft(printed string, t transport, count int) (readings []reading, err error) {
	var rows []struct {
		Transport transport `json:"transport"`
		Latency   struct {
			Median float64 `json:"median_us"`
		} `json:"latency"`
		Throughput struct {
			Messages float64 `json:"messages_per_second"`
		} `json:"throughput"`
	}
	if err := json.Unmarshal([]byte(printed), &rows); err != nil || len(rows) != count || rows[0].Transport != t {
		return nil, fmt.Errorf("expected %d rows over %s from weft perf, but got:\n%s", count, t, printed)
	}
	for _, row := range rows {
		readings = append(readings, reading{row.Latency.Median, row.Throughput.Messages})
	}
	return readings, nil
}
