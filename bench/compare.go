package main

import (
	"context"
	"slices"
)

// comparison is a row whose target bounds weft's figure divided by a peer's.
type comparison struct {
	name     string
	workload workload
	peer     peer
	target   target
}

func (c comparison) title() string { return c.name }

func (c comparison) needs() []peer {
	if c.peer.beside != nil {
		return []peer{c.peer, *c.peer.beside}
	}
	return []peer{c.peer}
}

func (c comparison) measure(ctx context.Context, l lab) (result, error) {
	rival := l.peers[c.peer.name]
	runners := []runner{rival, l.weft}
	if c.peer.beside != nil {
		runners = append(runners, l.peers[c.peer.beside.name]) // weft runs next to both
	}
	figures, err := alternate(ctx, c.workload, l.forWorkload(c.workload), runners...)
	if err != nil {
		return result{}, err
	}
	theirs, ours, unit := figures[0], figures[1], " "+c.workload.unit()
	ratios, times := ours.over(theirs), "×"
	if c.target.inverse {
		ratios, times = theirs.over(ours), "× faster"
	}
	ourCell, theirCell := rounded(ours.median())+unit, rounded(theirs.median())+unit
	headline := []string{ourCell, c.peer.name + ": " + theirCell, rounded(ratios.median()) + times}
	if tuned, ok := rival.(tunedRunner); ok && tuned.tuning(c.workload) != nil {
		theirCell += " (" + tuned.tuning(c.workload).String() + ")"
	}
	cells := append([]string{ourCell, theirCell}, c.target.judge(ratios, times)...)
	if c.peer.beside != nil {
		cells = append(cells, rounded(figures[2].median())+unit, rounded(ours.over(figures[2]).median())+"×")
	}
	return result{cells: cells, headline: headline}, nil
}

// alternate returns each runner's figures. Each round turns their order round.
func alternate(ctx context.Context, w workload, e effort, runners ...runner) ([]series, error) {
	figures := make([]series, len(runners))
	for round := range e.rounds {
		order := slices.All(runners)
		if round%2 == 1 {
			order = slices.Backward(runners)
		}
		for i, r := range order {
			figure, err := r.run(ctx, w, e.duration)
			if err != nil {
				return nil, err
			}
			figures[i] = append(figures[i], figure)
		}
	}
	return figures, nil
}
