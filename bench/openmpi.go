package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

var openMPIPeer = peer{"Open MPI", openOpenMPI}

// openMPI runs mpi/allreduce.c, with the options that are the fastest for each workload.
type openMPI struct {
	mpirun, program string
	duration        time.Duration
	progress        io.Writer
	fastest         map[workload]mpiOptions
}

func openOpenMPI(ctx context.Context, opts options, build weftBuild, progress io.Writer) (runner, error) {
	mpirun, err := exec.LookPath(opts.mpirunPath)
	if err == nil {
		err = checkIsOpenMPI(ctx, mpirun)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\ninstall Open MPI with `micromamba create -p DIR -c conda-forge openmpi=5`, and pass -mpirun DIR/bin/mpirun", err)
	}
	m := &openMPI{mpirun, build.program("allreduce"), opts.duration, progress, map[workload]mpiOptions{}}
	// conda-forge's mpicc would look for a compiler of its own.
	_, err = output(ctx, []string{"OMPI_CC=cc"}, filepath.Join(filepath.Dir(mpirun), "mpicc"), "-O2", "-o", m.program, "mpi/allreduce.c")
	return m, err
}

func checkIsOpenMPI(ctx context.Context, mpirun string) error {
	version, err := output(ctx, nil, mpirun, "--version")
	if err == nil && !strings.Contains(version, "(Open MPI) 5.") {
		return fmt.Errorf("%s is not Open MPI 5's", mpirun)
	}
	return err
}

func (m *openMPI) run(ctx context.Context, w workload) (float64, error) {
	if m.fastest[w] == nil {
		fastest, err := tune(mpiChoices, m.progress, func(o mpiOptions) (float64, error) { return m.runWith(ctx, w, o) })
		if err != nil {
			return 0, err
		}
		m.fastest[w] = fastest
	}
	return m.runWith(ctx, w, m.fastest[w])
}

func (m *openMPI) tuning(w workload) string { return m.fastest[w].String() }

// A rank binds itself, since mpirun might choose other CPUs than the two that weft's ranks have.
const bindAndRun = `[ -z "$CPU" ] || exec taskset -c $(($CPU)) "$@"; exec "$@"`

func (m *openMPI) runWith(ctx context.Context, w workload, chosen mpiOptions) (float64, error) {
	ranks := jobRanks[w.test]
	settings := []string{
		"UCX_TLS=sm,self", "UCX_NET_DEVICES=lo",
		"OMPI_MCA_coll=^cuda", // it would wrap each call, to look for a GPU's memory
		// mpirun would decide this by the whole host's cores, and not by the two CPUs in use.
		"OMPI_MCA_mpi_yield_when_idle=" + strconv.FormatBool(ranks > 2),
	}
	printed, err := output(ctx, slices.Concat(settings, chosen.settings()), "taskset", "-c", twoCPUs,
		m.mpirun, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", strconv.Itoa(ranks),
		"sh", "-c", bindAndRun, "sh", m.program, strconv.Itoa(w.size), fmt.Sprint(m.duration.Seconds()))
	if err != nil {
		return 0, err
	}
	var mean float64
	_, figure, _ := strings.Cut(printed, "mean_us ") // among whatever Open MPI logs
	if _, err := fmt.Sscan(figure, &mean); err != nil {
		return 0, fmt.Errorf("found no figure in the MPI program's output:\n%s", printed)
	}
	return mean, nil
}
