// Command bench measures weft against its peers and its own limits, and prints Markdown tables.
// It needs Linux and two CPUs (and root, ip and tc for the rows with two rails, taskset for those with ranks,
// and a C compiler for those with Open MPI), and runs in its own folder:
//
//	micromamba create -p DIR -c conda-forge ucx=1.22 openmpi=5
//	go run . -ucx DIR/bin/ucx_perftest -mpirun DIR/bin/mpirun
//
// With -rdma it compares weft with perftest and UCX between two RDMA devices instead, of this host or,
// through ssh, of two. The programs must then have the same paths on both:
//
//	go run . -rdma mlx5_0,node2/mlx5_0 -weft DIR/weft -ucx DIR/bin/ucx_perftest
//
// A figure can change severalfold between runs on a virtual machine, so each round runs weft and
// its peer back to back, and the verdict rests on the median of the rounds' ratios.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"
)

type options struct {
	rounds     int
	duration   time.Duration
	rows       *regexp.Regexp
	ucxPath    string
	mpirunPath string
	weftPath   string
	route      route
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	opts, err := parseOptions(os.Args[1:])
	if err == nil {
		err = run(ctx, opts, os.Stdout, os.Stderr)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseOptions(args []string) (opts options, err error) {
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&opts.rounds, "rounds", 9, "how many times each row runs")
	flags.DurationVar(&opts.duration, "duration", 300*time.Millisecond, "how long each run measures")
	flags.StringVar(&opts.ucxPath, "ucx", "", "the `path` of ucx_perftest, if it is not in $PATH; with -rdma, UCX runs only if this is given")
	flags.StringVar(&opts.mpirunPath, "mpirun", "mpirun", "the `path` of Open MPI's mpirun, if it is not in $PATH; mpicc must be beside it")
	flags.StringVar(&opts.weftPath, "weft", "", "with -rdma, the `path` of weft's tool, if it is not in $PATH")
	opts.route = onLoopback
	flags.Func("rdma", "compare with perftest between two RDMA `devices`, the server's last: mlx5_0,mlx5_1 or, through ssh, mlx5_0,HOST/mlx5_0",
		func(text string) (err error) {
			opts.route, err = parseRoute(text)
			return err
		})
	pattern := flags.String("rows", "", "run only the rows whose name matches this `regexp`, in any letter case")
	_ = flags.Parse(args) // exits on an error
	switch {
	case flags.NArg() > 0:
		return opts, fmt.Errorf("unexpected argument %q; -h lists the flags", flags.Arg(0))
	case opts.weftPath != "" && opts.route == onLoopback:
		return opts, errors.New("-weft goes with -rdma; the other rows build weft from this tree")
	case opts.rounds < 1:
		return opts, errors.New("-rounds: give a number from 1 up")
	case opts.duration <= 0:
		return opts, errors.New("-duration: give a time above 0, such as 300ms")
	}
	if opts.rows, err = regexp.Compile("(?i)" + *pattern); err != nil {
		return opts, fmt.Errorf("-rows: %w", err)
	}
	return opts, nil
}

func run(ctx context.Context, opts options, out, progress io.Writer) error {
	if opts.route != onLoopback {
		return compareOverRDMA(ctx, opts, out, progress)
	}
	rows, err := selection{allComparisons, allLimits, allSweeps}.matching(opts.rows)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "weft-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	weft, err := buildWeft(ctx, folder, opts.duration)
	if err != nil {
		return err
	}
	peers, err := openPeers(ctx, rows.comparisons, opts, weft, progress)
	if err != nil {
		return err
	}

	compared, err := compare(ctx, func(m mode) runner { return weft.in(m) }, peers, rows.comparisons, opts.rounds, progress)
	if err != nil {
		return err
	}
	printComparisons(out, compared)
	printTunings(out, rows.comparisons, peers)
	limited, err := checkLimits(ctx, weft, rows.limits, opts.rounds, progress)
	if err != nil {
		return err
	}
	printLimits(out, limited)
	for _, row := range rows.sweeps {
		swept, err := row.run(ctx, weft.in(auto), opts.rounds, progress)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		swept.print(out)
	}
	return nil
}
