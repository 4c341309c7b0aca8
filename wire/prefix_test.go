package wire

import (
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	goodPrefixes = []Prefix{{1, 0}, {MaxFrame, MaxBulk}}
	badPrefixes  = []Prefix{{0, 0}, {0, 1}, {MaxFrame + 1, 0}, {1, MaxBulk + 1}, {-1, -1}}
)

func TestPrefixRoundTrips(t *testing.T) {
	require.Equal(t, unhex(t, "01000000 02000000"), Prefix{1, 2}.Append(nil))
	for _, want := range goodPrefixes {
		got, err := ParsePrefix(want.Append(nil))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestPrefixBeyondTheLimitsIsMalformed(t *testing.T) {
	for _, bad := range badPrefixes {
		_, err := ParsePrefix(bad.Append(nil))
		require.ErrorIs(t, err, ErrMalformed, "%+v", bad)
	}
}

func FuzzPrefix(f *testing.F) {
	for _, seed := range append(goodPrefixes, badPrefixes...) {
		f.Add(le.Uint64(seed.Append(nil)))
	}
	f.Fuzz(func(t *testing.T, word uint64) {
		input := le.AppendUint64(nil, word)
		prefix, err := ParsePrefix(input)
		if err != nil {
			require.ErrorIs(t, err, ErrMalformed)
			return
		}
		require.True(t, 0 < prefix.Frame && prefix.Frame <= MaxFrame && 0 <= prefix.Bulk && prefix.Bulk <= MaxBulk, "%+v", prefix)
		require.Equal(t, input, prefix.Append(nil))
	})
}
