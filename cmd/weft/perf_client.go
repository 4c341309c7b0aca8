package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/internal/perf"
)

// Dialling and parting take a few round trips, so a server that needs longer is stuck.
const patience = 10 * time.Second

type perfClient struct {
	address    string // empty to start a peer
	rows       []perf.Row
	json       bool
	cpuProfile string
}

func (c perfClient) run(cmd *cobra.Command) (err error) {
	worker, err := weft.NewWorker()
	if err != nil {
		return err
	}
	defer worker.Close()
	if c.address == "" {
		peer, startErr := startPeer(cmd.ErrOrStderr(), c.cpuProfile)
		if startErr != nil {
			return startErr
		}
		defer func() { err = cmp.Or(err, peer.stop()) }()
		c.address = peer.address
	}

	out := cmd.OutOrStdout()
	if !c.json {
		return c.measure(cmd.Context(), worker, (&perfTable{out: out}).add)
	}
	var results []perf.Result
	if err := c.measure(cmd.Context(), worker, func(r perf.Result) { results = append(results, r) }); err != nil {
		return err
	}
	return jsonEncoder(out).Encode(results)
}

func (c perfClient) measure(ctx context.Context, worker *weft.Worker, report func(perf.Result)) error {
	dialling, cancelDial := context.WithTimeout(ctx, patience)
	defer cancelDial()
	server, err := worker.Dial(dialling, c.address)
	if err != nil {
		return err
	}
	for _, row := range c.rows {
		result, err := perf.Measure(ctx, worker, server, row)
		if err != nil {
			return err
		}
		report(result)
	}
	parting, cancelParting := context.WithTimeout(ctx, patience)
	defer cancelParting()
	return server.Shutdown(parting)
}
