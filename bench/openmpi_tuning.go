package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// mpiOption is one way to settle one of Open MPI's choices.
type mpiOption struct {
	name     string // empty for leaving it as it is
	settings string // variables, apart by spaces
}

// mpiOptions has an option for each choice.
type mpiOptions []mpiOption

const (
	ob1    = "OMPI_MCA_pml=ob1 OMPI_MCA_btl=sm,self "
	forced = "OMPI_MCA_coll_tuned_use_dynamic_rules=1 OMPI_MCA_coll_tuned_allreduce_algorithm="
)

// mpiChoices lists the options of each choice, starting with the usual one.
var mpiChoices = [][]mpiOption{
	{
		{"ob1 with CMA", ob1 + "OMPI_MCA_smsc=cma"},
		{"ob1 without CMA", ob1 + "OMPI_MCA_smsc=^cma"},
		{"ob1 with 64 KiB eager", ob1 + "OMPI_MCA_smsc=^cma OMPI_MCA_btl_sm_eager_limit=66000 OMPI_MCA_btl_sm_max_send_size=66000"},
		{"UCX", "OMPI_MCA_pml=ucx OMPI_MCA_btl=self OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any"},
	},
	{
		{},
		{"linear", forced + "basic_linear"},
		{"reduce and broadcast", forced + "nonoverlapping"},
		{"recursive doubling", forced + "recursive_doubling"},
		{"ring", forced + "ring"},
		{"ring in 256 KiB segments", forced + "segmented_ring OMPI_MCA_coll_tuned_allreduce_algorithm_segmentsize=262144"},
		{"Rabenseifner", forced + "rabenseifner"},
		{"coll/sm", "OMPI_MCA_coll_sm_priority=100"},
		{"coll/ucc", "OMPI_MCA_coll_ucc_enable=1 OMPI_MCA_coll_ucc_priority=100"},
	},
	{
		{"bound in turn", "CPU=OMPI_COMM_WORLD_RANK%2"},
		{"bound in blocks", "CPU=OMPI_COMM_WORLD_RANK*2/OMPI_COMM_WORLD_SIZE"},
		{"unbound", "CPU="},
	},
	{
		// Open MPI allocates scratch memory in each call, whose pages would otherwise fault in anew.
		{"malloc keeps its memory", "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1073741824"},
		{},
	},
}

func usualOptions(choices [][]mpiOption) (usual mpiOptions) {
	for _, options := range choices {
		usual = append(usual, options[0])
	}
	return usual
}

func (o mpiOptions) settings() (variables []string) {
	for _, option := range o {
		variables = append(variables, strings.Fields(option.settings)...)
	}
	return variables
}

func (o mpiOptions) String() string {
	var names []string
	for _, option := range o {
		if option.name != "" {
			names = append(names, option.name)
		}
	}
	return strings.Join(names, ", ")
}

// One run may be lucky, so the few fastest run again, in turn.
const finalists, finalRounds = 3, 3

type trial struct {
	options mpiOptions
	times   series
}

func byTime(a, b trial) int { return cmp.Compare(a.times.median(), b.times.median()) }

// tune returns the fastest options. It varies one choice at a time, from the best so far. An option
// that fails is passed over, as a build may lack it; the usual ones must work.
func tune(choices [][]mpiOption, progress io.Writer, timeWith func(mpiOptions) (float64, error)) (mpiOptions, error) {
	usual := usualOptions(choices)
	took, err := timeWith(usual)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(progress, "  %s: %s µs\n", usual, rounded(took))
	trials := []trial{{usual, series{took}}}
	for choice, options := range choices {
		for _, option := range options[1:] {
			varied := slices.Clone(slices.MinFunc(trials, byTime).options)
			varied[choice] = option
			if took, err = timeWith(varied); err != nil {
				fmt.Fprintf(progress, "  %s: %v\n", varied, err)
				continue
			}
			fmt.Fprintf(progress, "  %s: %s µs\n", varied, rounded(took))
			trials = append(trials, trial{varied, series{took}})
		}
	}
	slices.SortFunc(trials, byTime)
	trials = trials[:min(len(trials), finalists)]
	for range finalRounds {
		for i := range trials {
			if took, err = timeWith(trials[i].options); err != nil {
				return nil, err
			}
			trials[i].times = append(trials[i].times, took)
		}
	}
	return slices.MinFunc(trials, byTime).options, nil
}
