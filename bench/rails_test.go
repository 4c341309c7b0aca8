package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRailsAreMeasuredAndLeaveNoNamespace(t *testing.T) {
	trial, err := newHosts(t.Context(), []int{1})
	if err != nil {
		t.Skip("needs root, ip and tc: ", err)
	}
	require.NoError(t, trial.remove(t.Context()))

	opts, err := parseOptions([]string{"-rounds=1", "-duration=10ms", "-rows=rails of 400"})
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, run(t.Context(), opts, &out, io.Discard))
	require.Regexp(t, `Mbit/s \| auto \| [\d.]+ × their sum`, out.String())

	left, err := output(t.Context(), nil, "ip", "netns", "list")
	require.NoError(t, err)
	require.NotContains(t, left, trial.client)
	require.NotContains(t, left, trial.server)
}
