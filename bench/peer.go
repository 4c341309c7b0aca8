package main

import "context"

// runner runs a workload once, and returns its figure.
type runner interface {
	run(context.Context, workload) (float64, error)
}

// peer is another library that rows compare weft with. It is opened only if a chosen row needs it.
type peer struct {
	name string
	open func(options, weftBuild) (runner, error)
}

func openPeers(rows []comparison, opts options, build weftBuild) (map[string]runner, error) {
	runners := map[string]runner{}
	for _, row := range rows {
		if runners[row.peer.name] != nil {
			continue
		}
		opened, err := row.peer.open(opts, build)
		if err != nil {
			return nil, err
		}
		runners[row.peer.name] = opened
	}
	return runners, nil
}
