package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/launch"
)

func TestBindingGivesEachLocalRankItsRail(t *testing.T) {
	rails := []string{"a", "b"}
	for binding, want := range map[string]string{"blocks": "aaabb", "Round-Robin": "ababa", "b, B, a": "bbabb"} {
		var got strings.Builder
		for local := range 5 {
			rail, err := railOf(launch.Place{Rank: 5 + local, Size: 10, LocalRank: local, LocalSize: 5}, binding, rails, rails)
			require.NoError(t, err)
			got.WriteString(rail)
		}
		assert.Equal(t, want, got.String(), binding)
	}
}

func TestBindingWithoutALocalRankOrWithoutRails(t *testing.T) {
	pod := launch.Place{Rank: 3, Size: 8, LocalRank: -1}
	rail, err := railOf(pod, "blocks", nil, []string{"a", "b"})
	require.NoError(t, err)
	assert.Equal(t, "b", rail)
	rail, err = railOf(pod, "blocks", []string{"lo"}, nil)
	require.NoError(t, err)
	assert.Empty(t, rail)
}
