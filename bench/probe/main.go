// Command probe prints one figure about its own use of resources, while it is connected to a
// peer process that it starts, or is a rank of a job.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/weft/weft"
)

const (
	tag     weft.Tag = 1
	timeout          = time.Minute
)

// scenario is what the two processes do once they are connected.
type scenario struct {
	measure   func(context.Context, *rig) (float64, error)
	assist    func(context.Context, *rig) error // its process stays connected after it
	options   []weft.Option                     // of both workers
	losesPeer bool
}

var scenarios = map[string]scenario{
	"allocations":        {measure: allocationsPerCall, assist: echo},
	"idle":               {measure: idleCPUPercent, assist: greet},
	"flood":              {measure: floodedMebibytes, assist: flood},
	"killed":             {measure: millisecondsToReportKilled, assist: greet, losesPeer: true},
	"frozen":             {measure: timeoutsToReportFrozen, assist: greet, losesPeer: true, options: []weft.Option{weft.PeerTimeout(frozenTimeout)}},
	"resting-heap":       {measure: perRestingEndpoint(heapKiB), assist: dialAndMirror},
	"resting-resident":   {measure: perRestingEndpoint(residentKiB), assist: dialAndMirror},
	"resting-goroutines": {measure: perRestingEndpoint(goroutines), assist: dialAndMirror},
	"crowd-slowdown":     {measure: crowdSlowdown, assist: mirror},
	"crowd-cpu":          {measure: crowdCPUPercent, assist: mirror},
	"tls":                {measure: tlsBandwidthRatio, assist: sendBothWays, options: []weft.Option{weft.TLS(tlsConfig)}},
}

func main() {
	var r rig
	flag.IntVar(&r.size, "size", 8, "the size of a flood's messages, or of an allreduce")
	parent := flag.String("parent", "", "be the peer of the probe at this `address`")
	idlers := flag.Int("idlers", 0, "with -parent, be so many idle peers instead")
	launched := flag.Int64("launched", 0, "when the job's launcher was started, in Unix `nanoseconds`")
	flag.Parse()
	var err error
	if measure, isJob := jobScenarios[flag.Arg(0)]; isJob {
		err = rank{launched: time.Unix(0, *launched), size: r.size}.run(measure)
	} else {
		err = run(&r, flag.Arg(0), *parent, *idlers)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "probe:", err)
		os.Exit(1)
	}
}

func run(r *rig, name, parent string, idlers int) (err error) {
	chosen, known := scenarios[name]
	if !known {
		return fmt.Errorf("name one of %v, or in a job %v", slices.Sorted(maps.Keys(scenarios)), slices.Sorted(maps.Keys(jobScenarios)))
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if idlers > 0 {
		return beIdlers(ctx, parent, idlers)
	}
	if r.worker, err = weft.NewWorker(chosen.options...); err != nil {
		return err
	}
	defer r.worker.Close()
	if parent != "" {
		return chosen.runPeer(ctx, r, parent)
	}
	return chosen.runMeasured(ctx, r)
}

func (s scenario) runMeasured(ctx context.Context, r *rig) (err error) {
	if r.listener, err = r.worker.Listen("127.0.0.1:0"); err != nil {
		return err
	}
	if r.process, err = r.start(ctx); err != nil {
		return err
	}
	defer r.process.stop()
	if r.peer, err = r.listener.Accept(ctx); err != nil {
		return err
	}
	figure, err := s.measure(ctx, r)
	if err != nil {
		return err
	}
	if err := r.peer.Err(); err != nil && !s.losesPeer {
		return fmt.Errorf("the peer did not stay to the end: %w", err)
	}
	fmt.Println(figure)
	return nil
}

func (s scenario) runPeer(ctx context.Context, r *rig, address string) (err error) {
	if r.peer, err = r.worker.Dial(ctx, address); err != nil {
		return err
	}
	if err := s.assist(ctx, r); err != nil {
		return err
	}
	stay(ctx, r.peer)
	return nil
}
