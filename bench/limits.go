package main

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// limit is a row whose target bounds a figure of weft's alone.
type limit struct {
	name   string
	gauge  gauge
	target target
}

// gauge is a way to take a figure from weft: a workload, a probe or rails.
type gauge interface {
	read(context.Context, weftRunner) (float64, error)
	unit() string
	rounds(asked int) int
}

func (w workload) read(ctx context.Context, weft weftRunner) (float64, error) {
	return weft.run(ctx, w)
}
func (workload) rounds(asked int) int { return asked }

type limitResult struct {
	limit
	weft    [len(modes)]series
	skipped error // why, if it was
}

func checkLimits(ctx context.Context, weft weftBuild, rows []limit, rounds int, progress io.Writer) ([]limitResult, error) {
	results := make([]limitResult, len(rows))
	for round := range rounds {
		for i, row := range rows {
			if round >= row.gauge.rounds(rounds) {
				continue
			}
			fmt.Fprintf(progress, "round %d of %d: %s\n", round+1, row.gauge.rounds(rounds), row.name)
			results[i].limit = row
			for _, mode := range row.target.modes {
				figure, err := row.gauge.read(ctx, weft.in(mode))
				if errors.Is(err, errNeedsRoot) {
					results[i].skipped = err
					break
				}
				if err != nil {
					return nil, fmt.Errorf("%s: %w", row.name, err)
				}
				results[i].weft[mode] = append(results[i].weft[mode], figure)
			}
		}
	}
	return results, nil
}
