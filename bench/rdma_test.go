package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParsePerftestReadsBothTables(t *testing.T) {
	got, err := parsePerftest(` GID index       : 1
 #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec]
Conflicting CPU frequency values detected: 1200 != 2400. CPU Frequency is not max.
 8       300          99.53          2787.86      162.26          250.00      376.88   2622.15   2787.86
`)
	require.NoError(t, err)
	require.Equal(t, reading{medianMicroseconds: 162.26, messagesPerSecond: 4000}, got)

	got, err = parsePerftest(` #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]
 524288    20               30.94              28.5     0.000057
-------
`)
	require.NoError(t, err)
	require.Equal(t, reading{messagesPerSecond: 57}, got)

	_, err = parsePerftest(" #bytes #iterations t_typical[usec]\n Completion with error at client")
	require.ErrorContains(t, err, "Completion with error")
}

func TestRouteNamesTwoPortsAndMaybeAHost(t *testing.T) {
	for text, want := range map[string]route{
		"a0,b_1":                   {"", loopback, port{"a0", "1"}, port{"b_1", "1"}},
		"  a0:2 , node-2.x/b0:3  ": {"node-2.x", "node-2.x", port{"a0", "2"}, port{"b0", "3"}},
	} {
		got, err := parseRoute(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"", "a0", "a0,", "node/a0,b0", "a0:x,b0", "a0,b0,c0"} {
		_, err := parseRoute(text)
		require.ErrorContains(t, err, "such as", text)
	}
}

func TestServerGetsItsWordsIntactAndIsEndedHereAndThroughSSH(t *testing.T) {
	folder := t.TempDir()
	const ssh = "#!/bin/sh\nshift 2\nexec sh -c \"$*\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(folder, "ssh"), []byte(ssh), 0o700))
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	for _, host := range []string{"", "other"} {
		file := filepath.Join(folder, "from "+host)
		server := invocation{[]string{"WORD=it's $HOME"}, []string{"sh", "-c", `echo "$WORD" >"$0"; exec sleep 600`, file}}
		client := invocation{nil, []string{"sh", "-c", `grep . "$0" || { echo Connection refused; exit 1; }`, file}}
		printed, err := route{serverHost: host}.run(t.Context(), server, client)
		require.NoError(t, err)
		require.Equal(t, "it's $HOME\n", printed)
	}
}

func TestServerThatCannotStartIsQuoted(t *testing.T) {
	_, err := onLoopback.run(t.Context(),
		invocation{nil, []string{"echo", "no such device"}}, invocation{nil, []string{"sh", "-c", "echo Connection refused; exit 1"}})
	require.ErrorContains(t, err, "no such device")
}

func TestRDMAWithoutTheToolOrTheDeviceSaysWhatToDo(t *testing.T) {
	for flag, advice := range map[string]string{"-weft=absent": "go build", "-weft=sh": "no RDMA port absent0:1"} {
		opts, err := parseOptions([]string{"-rdma=absent0,absent1", flag})
		require.NoError(t, err)
		require.ErrorContains(t, run(t.Context(), opts, io.Discard, io.Discard), advice)
	}
}
