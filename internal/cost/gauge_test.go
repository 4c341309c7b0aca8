package cost

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFirstFullSampleReplacesTheGuess(t *testing.T) {
	g := Gauge{Bandwidth: 1e12}
	require.False(t, g.Add(1e6, sampleTime-time.Millisecond))
	require.False(t, g.Measured())
	require.True(t, g.Add(1e6, time.Millisecond))
	require.True(t, g.Measured())
	require.InEpsilon(t, 2e6/sampleTime.Seconds(), g.Bandwidth, 1e-9)
}

func TestSettledGaugeMovesSlowlyUntilDoubted(t *testing.T) {
	var g Gauge
	for range settledAfter {
		require.False(t, g.Settled())
		g.Sample(100)
	}
	require.True(t, g.Settled())
	g.Sample(500)
	require.InEpsilon(t, 200, g.Bandwidth, 1e-9)

	g.Doubt()
	require.False(t, g.Settled())
	g.Sample(600)
	require.InEpsilon(t, 400, g.Bandwidth, 1e-9)
}

func TestBandwidthNeverFallsToZero(t *testing.T) {
	g := Gauge{Bandwidth: 1e9}
	g.Sample(0)
	require.Positive(t, g.Bandwidth)
}

func TestFixedGaugeIgnoresSamples(t *testing.T) {
	g := Gauge{Bandwidth: 100, Fixed: true}
	require.False(t, g.Add(1e6, time.Second))
	require.InEpsilon(t, 100, g.Bandwidth, 1e-9)
	require.True(t, g.Settled())
}
