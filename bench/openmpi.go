package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

var openMPIPeer = peer{name: "Open MPI", open: openOpenMPI}

// openMPI runs mpi/allreduce.c, with the options that are the fastest for each workload.
type openMPI struct {
	mpirun, program string
	fastest         map[workload]tuning
}

func openOpenMPI(ctx context.Context, opts options, build weftBuild) (runner, error) {
	mpirun, err := openMPIPackage.find(ctx, opts.mpirunPath, opts.notes)
	if err != nil {
		return nil, err
	}
	if err := checkIsOpenMPI(ctx, mpirun); err != nil {
		return nil, openMPIPackage.refuse(err)
	}
	m := &openMPI{mpirun, build.program("allreduce"), map[workload]tuning{}}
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

func (m *openMPI) run(ctx context.Context, w workload, duration time.Duration) (float64, error) {
	if m.fastest[w] == nil {
		fastest, err := tune(mpiChoices, func(o tuning) (float64, error) { return m.runWith(ctx, w, o, duration) })
		if err != nil {
			return 0, err
		}
		m.fastest[w] = fastest
	}
	return m.runWith(ctx, w, m.fastest[w], duration)
}

func (m *openMPI) tuning(w workload) tuning { return m.fastest[w] }

// A rank binds itself, since mpirun might choose other CPUs than the two that weft's ranks have.
const bindAndRun = `[ -z "$CPU" ] || exec taskset -c $(($CPU)) "$@"; exec "$@"`

func (m *openMPI) runWith(ctx context.Context, w workload, chosen tuning, duration time.Duration) (float64, error) {
	ranks := jobRanks[w.test]
	settings := []string{
		"UCX_TLS=sm,self", "UCX_NET_DEVICES=lo",
		"OMPI_MCA_coll=^cuda", // it would wrap each call, to look for a GPU's memory
		// mpirun would decide this by the whole host's cores, and not by the two CPUs in use.
		"OMPI_MCA_mpi_yield_when_idle=" + strconv.FormatBool(ranks > 2),
	}
	printed, err := output(ctx, slices.Concat(settings, chosen.settings()), "taskset", "-c", twoCPUs,
		m.mpirun, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", strconv.Itoa(ranks),
		"sh", "-c", bindAndRun, "sh", m.program, strconv.Itoa(w.size), fmt.Sprint(duration.Seconds()))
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
