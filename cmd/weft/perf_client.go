package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/weft/weft/internal/perf"
)

type perfClient struct {
	addresses  []string // one for each pair; empty to start a peer
	rows       []perf.Row
	json       bool
	cpuProfile string
}

// meter measures rows: with one pair of processes, or with several at once.
type meter interface {
	measure(context.Context, perf.Row) (perf.Result, error)
	close(context.Context) error
}

func (c perfClient) run(cmd *cobra.Command) (err error) {
	var m meter
	if len(c.addresses) == 1 {
		m, err = openPair(cmd, c.addresses[0], c.cpuProfile)
	} else {
		m, err = startPairs(cmd, c.addresses, c.cpuProfile)
	}
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, m.close(cmd.Context())) }()

	return printRows(cmd.OutOrStdout(), c.rows, c.json, func(row perf.Row) (perf.Result, error) {
		return m.measure(cmd.Context(), row)
	})
}

// printRows measures each row, and prints a table as it goes or JSON at the end.
func printRows(out io.Writer, rows []perf.Row, asJSON bool, measure func(perf.Row) (perf.Result, error)) error {
	table := perfTable{out: out}
	var results []perf.Result
	for _, row := range rows {
		result, err := measure(row)
		if err != nil {
			return err
		}
		if results = append(results, result); !asJSON {
			table.add(result)
		}
	}
	if !asJSON {
		table.end(results[len(results)-1].Path)
		return nil
	}
	return jsonEncoder(out).Encode(results)
}
