//go:build linux && (amd64 || arm64) && !weft_portable

package main

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/group"
	"github.com/weft/weft/internal/wefttest"
)

// onEachLine is called in place of printing one.
type onEachLine func()

func (act onEachLine) Write(line []byte) (int, error) {
	act()
	return len(line), nil
}

func TestNewcomerThatGoesDuringASaveIsNotAwaitedForEver(t *testing.T) {
	wefttest.Guard(t)
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 10 * time.Millisecond
	ctx, rendezvous := t.Context(), group.Rendezvous(vacantAddress(t))
	g, err := group.Join(ctx, wefttest.NewWorker(t), rendezvous, group.Rank(0, 1))
	require.NoError(t, err)
	defer g.Close()
	awaitNewcomers := func(count int) {
		require.Eventually(t, func() bool {
			asked, err := g.Pending(ctx)
			return err == nil && asked.Newcomers == count
		}, wefttest.Patience, time.Millisecond)
	}

	waiting, leave := context.WithCancel(ctx)
	defer leave()
	worker := wefttest.NewWorker(t)
	joined := wefttest.Go(func() error {
		_, err := group.Join(waiting, worker, rendezvous, group.Newcomer())
		return err
	})
	awaitNewcomers(1)
	stdout = onEachLine(func() { // the save's
		leave()
		awaitNewcomers(0)
	})
	trainer := newTrainer(settings{checkpoints: t.TempDir(), steps: 1, every: 1}, [][]float32{{0, 0}})
	trainer.g = g
	require.ErrorIs(t, trainer.serve(ctx), group.ErrFailed, "after which the job reforms and goes on")
	require.ErrorIs(t, <-joined, context.Canceled)
}
