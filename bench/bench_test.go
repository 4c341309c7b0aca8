package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseUCXFindsFiguresAmongLogLines(t *testing.T) {
	got, err := parseUCX(`[1.2] UCX WARN one thing, and another
iterations,50.0_percentile_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr
100000,0.105,0.107,0.106,71.81,71.83,9414000,9414824
[1.3] UCX WARN goodbye
`)
	require.NoError(t, err)
	require.Equal(t, reading{medianMicroseconds: 0.105, messagesPerSecond: 9414824}, got)

	_, err = parseUCX("UCX ERROR no such device")
	require.ErrorContains(t, err, "no such device")
}

func TestVerdictRestsOnTheMedianOfEachRoundsRatio(t *testing.T) {
	var out strings.Builder
	printComparisons(&out, []comparisonResult{{
		comparison: comparison{"row", workload{shm, tagLatency, 8}, peer{name: "other"}, atMost(2)},
		weft:       [...]series{auto: {1, 4, 9}, pinned: {3, 3, 18}},
		theirs:     series{1, 1, 6},
	}})
	require.Equal(t, `| Row | Progress | weft | other | Ratio (lowest–highest) | Target | Met |
|---|---|---|---|---|---|---|
| row | auto | 4.00 µs | 1.00 µs | 1.50× (1.00–4.00) | ≤ 2× | yes |
| row | pinned | 3.00 µs | 1.00 µs | 3.00× (3.00–3.00) | ≤ 2× | **no** |

`, out.String())
}

func TestRowsOfWeftAloneRunWithoutAPeer(t *testing.T) {
	opts, err := parseOptions([]string{"-rounds=1", "-duration=10ms", "-ucx=absent", "-rows=tcp, (last|alloc)"})
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, run(t.Context(), opts, &out, io.Discard))
	require.Regexp(t, `burst \| pinned \| [\d.]+ µs`, out.String())
	require.Regexp(t, `Recv \| auto \| [\d.]+ a call`, out.String())
}

func TestMissingPeerOrRowSaysWhatToDo(t *testing.T) {
	for flag, advice := range map[string]string{"-ucx=absent": "micromamba create", "-rows=absent": "shm, 8 B, one way"} {
		opts, err := parseOptions([]string{flag})
		require.NoError(t, err)
		require.ErrorContains(t, run(t.Context(), opts, io.Discard, io.Discard), advice)
	}
}

func TestSweepIsJudgedAtItsWorstSizeAgainstTheBestSetting(t *testing.T) {
	var out strings.Builder
	sweepResult{sweep{"row", tcp, []setting{noEager, allEager}, atMost(1.2)}, []sweepPoint{
		{workload{tcp, tagLatency, 1}, map[setting]series{chosen: {11}, noEager: {30}, allEager: {10}}},
		{workload{tcp, tagBandwidth, 1 << 20}, map[setting]series{chosen: {2}, noEager: {3}, allEager: {1}}},
	}}.print(&out)
	require.Contains(t, out.String(), "| tag_lat | 1 B | 11.0 µs | 30.0 µs | 10.0 µs | 1.10× (1.10–1.10) |")
	require.Contains(t, out.String(), "| row | tag_bw, 1 MiB | 1.50× (1.50–1.50) | ≤ 1.2× | **no** |")
}

func TestSkippedRowSaysWhyAndOnlyInItsModes(t *testing.T) {
	var out strings.Builder
	printLimits(&out, []limitResult{{limit: limit{"row", rails{1, 1}, atLeast(1).inDefaultMode()}, skipped: errNeedsRoot}})
	require.Contains(t, out.String(), "| row | auto | not run: it needs root")
	require.NotContains(t, out.String(), "pinned")
}
