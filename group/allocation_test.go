//go:build !race

package group_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/group"
	"github.com/weft/weft/internal/wefttest"
)

func TestARepeatedAllReduceAllocatesNothing(t *testing.T) {
	// On a busy machine some calls take a slower path, which allocates, so the best round counts.
	const rounds, runs = 3, 200
	wefttest.Transports.Remote().Without("rdma").Auto().Run(t, func(t *testing.T) { // whose registrations allocate
		runJob(t, 2, func(r *rank) {
			for _, n := range []int{2, 16 << 10, 256 << 10} {
				dst, src := make([]float32, n), make([]float32, n)
				var errs error
				once := func() {
					if err := group.AllReduce(r.ctx, r.Group, dst, src, group.Sum); err != nil {
						errs = errors.Join(errs, err)
					}
				}
				if r.Rank() == 0 {
					var allocations [rounds]float64
					for i := range allocations {
						allocations[i] = testing.AllocsPerRun(runs, once)
					}
					require.Contains(r.t, allocations, 0.0, "with %d elements", n)
				} else {
					for range rounds * (runs + 1) {
						once()
					}
				}
				require.NoError(r.t, errs)
			}
		})
	})
}
