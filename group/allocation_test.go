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
	const runs = 200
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
					require.Zero(r.t, testing.AllocsPerRun(runs, once), "with %d elements", n)
				} else {
					for range runs + 1 {
						once()
					}
				}
				require.NoError(r.t, errs)
			}
		})
	})
}
