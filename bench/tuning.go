package main

import (
	"cmp"
	"slices"
	"strings"
)

// option is one way to settle one of a peer's choices.
type option struct {
	name     string // empty for leaving it as it is
	settings string // variables, apart by spaces
}

// tuning has an option for each choice.
type tuning []option

func usualOptions(choices [][]option) (usual tuning) {
	for _, options := range choices {
		usual = append(usual, options[0])
	}
	return usual
}

func (o tuning) settings() (variables []string) {
	for _, option := range o {
		variables = append(variables, strings.Fields(option.settings)...)
	}
	return variables
}

func (o tuning) String() string {
	var names []string
	for _, option := range o {
		if option.name != "" {
			names = append(names, option.name)
		}
	}
	return strings.Join(names, ", ")
}

// One run may be lucky, so the few fastest run again, in turn.
const finalists, finalRounds = 3, 2

type trial struct {
	options tuning
	times   series
}

func byTime(a, b trial) int { return cmp.Compare(a.times.median(), b.times.median()) }

// tune returns the fastest options. It varies one choice at a time, from the best so far. An option
// that fails is passed over, as a build may lack it; the usual ones must work.
func tune(choices [][]option, timeWith func(tuning) (float64, error)) (tuning, error) {
	usual := usualOptions(choices)
	took, err := timeWith(usual)
	if err != nil {
		return nil, err
	}
	trials := []trial{{usual, series{took}}}
	for choice, options := range choices {
		for _, other := range options[1:] {
			varied := slices.Clone(slices.MinFunc(trials, byTime).options)
			varied[choice] = other
			if took, err = timeWith(varied); err != nil {
				continue
			}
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
