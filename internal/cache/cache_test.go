package cache_test

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/cache"
)

// The tag weft_portable has these test the twins.

func TestCopiesDoWhatCopyDoes(t *testing.T) {
	const room = 10_000
	source := make([]byte, room)
	_, _ = rand.NewChaCha8([32]byte{}).Read(source)
	for name, move := range map[string]func(dst, src []byte) int{"Copy": cache.Copy, "Stream": cache.Stream} {
		for _, size := range []int{0, 1, 63, 64, 65, 127, 2047, 2048, 2049, 8192} {
			for at := range 70 {
				for _, longer := range [][2]int{{0, 0}, {100, 0}, {0, 100}} {
					got, want, src := make([]byte, room), make([]byte, room), source[at%7:][:size+longer[1]]
					require.Equal(t, copy(want[at:][:size+longer[0]], src), move(got[at:][:size+longer[0]], src))
					require.True(t, bytes.Equal(want, got), "%s of %d bytes at %d", name, size, at)
				}
			}
		}
	}
}

// A doorbell relies on this: of two sides that each store and then load, one sees the other's store.
func TestNoLoadPassesAPublish(t *testing.T) {
	const rounds = 200_000
	var sides [2]struct {
		word, arrived atomic.Uint64
		saw           []bool
		_             [128]byte
	}
	var both sync.WaitGroup
	for i := range sides {
		both.Go(func() {
			mine, theirs, next := &sides[i], &sides[1-i], new(byte)
			for round := uint64(1); round <= rounds; round++ {
				mine.arrived.Store(round)
				for waits := 0; theirs.arrived.Load() < round && waits < 100; waits++ {
					cache.Pause(1)
				}
				cache.Claim(next)
				cache.Publish(&mine.word, round, next)
				mine.saw = append(mine.saw, theirs.word.Load() >= round)
			}
		})
	}
	both.Wait()
	for round := range rounds {
		if !sides[0].saw[round] && !sides[1].saw[round] {
			require.Failf(t, "neither side saw the other", "in round %d", round)
		}
	}
	require.EqualValues(t, rounds, sides[0].word.Load())
}
