package main

import (
	"context"
	"fmt"
	"io"
	"slices"
)

// comparison is a row whose target bounds weft's figure divided by a peer's.
type comparison struct {
	name     string
	workload workload
	peer     peer
	target   target
}

type comparisonResult struct {
	comparison
	weft   [len(modes)]series
	theirs series
}

func compare(ctx context.Context, weft func(mode) runner, peers map[string]runner, rows []comparison, rounds int, progress io.Writer) ([]comparisonResult, error) {
	results := make([]comparisonResult, len(rows))
	for round := range rounds {
		for i, row := range rows {
			fmt.Fprintf(progress, "round %d of %d: %s\n", round+1, rounds, row.name)
			results[i].comparison = row
			if err := results[i].addRound(ctx, weft, peers[row.peer.name]); err != nil {
				return nil, fmt.Errorf("%s: %w", row.name, err)
			}
		}
	}
	return results, nil
}

// addRound runs the peer between weft's two modes, and each round turns that order round.
func (r *comparisonResult) addRound(ctx context.Context, weft func(mode) runner, peer runner) error {
	turns := []struct {
		runner  runner
		figures *series
	}{
		{weft(auto), &r.weft[auto]},
		{peer, &r.theirs},
		{weft(pinned), &r.weft[pinned]},
	}
	if !r.target.holdsIn(pinned) {
		turns = turns[:2]
	}
	if len(r.theirs)%2 == 1 {
		slices.Reverse(turns)
	}
	for _, turn := range turns {
		figure, err := turn.runner.run(ctx, r.workload)
		if err != nil {
			return err
		}
		*turn.figures = append(*turn.figures, figure)
	}
	return nil
}
