package main

import (
	"context"
	"io"
)

// runner runs a workload once, and returns its figure.
type runner interface {
	run(context.Context, workload) (float64, error)
}

// tunedRunner is a runner that has chosen options for each workload that it has run.
type tunedRunner interface {
	tuning(workload) string
}

// peer is another library that rows compare weft with. It is opened only if a chosen row needs it.
type peer struct {
	name string
	open opener
}

type opener func(ctx context.Context, opts options, build weftBuild, progress io.Writer) (runner, error)

func openPeers(ctx context.Context, rows []comparison, opts options, build weftBuild, progress io.Writer) (map[string]runner, error) {
	runners := map[string]runner{}
	for _, row := range rows {
		if runners[row.peer.name] != nil {
			continue
		}
		opened, err := row.peer.open(ctx, opts, build, progress)
		if err != nil {
			return nil, err
		}
		runners[row.peer.name] = opened
	}
	return runners, nil
}
