package buffer

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStridedTouchesOnlyItsBlocks(t *testing.T) {
	const text = "abcdef"
	for want, shape := range map[string][3]int{"ab.cd.ef...": {2, 3, 3}, "a.b.c.d.e.f": {1, 2, 6}, "abcdef.....": {3, 3, 2}} {
		for offset := range len(text) + 1 {
			memory := []byte("...........")
			b, err := Strided(memory, shape[0], shape[1], shape[2])
			require.NoError(t, err)
			require.Equal(t, len(text), b.Len())
			b.Scatter(offset, []byte(text[offset:]+"too long"))
			b.Scatter(0, []byte(text[:offset]))
			require.Equal(t, want, string(memory))

			got := make([]byte, len(text)-offset)
			b.Gather(got, offset)
			require.Equal(t, text[offset:], string(got))
		}
	}
}

func TestStridedWithoutBlocksIsEmpty(t *testing.T) {
	for _, shape := range [][3]int{{0, 0, 5}, {4, 8, 0}} {
		b, err := Strided(nil, shape[0], shape[1], shape[2])
		require.NoError(t, err)
		require.Zero(t, b.Len())
	}
}

func TestImpossibleStridesAreRefused(t *testing.T) {
	for _, shape := range [][3]int{{-1, 2, 2}, {1, -2, 2}, {1, 2, -1}, {3, 2, 2}, {11, 11, 1}, {2, 3, 4}, {1, math.MaxInt, 3}, {1, 4, math.MaxInt}} {
		_, err := Strided(make([]byte, 10), shape[0], shape[1], shape[2])
		require.Error(t, err, "%v", shape)
	}
}
