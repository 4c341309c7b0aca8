//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestDistanceIsToTheNearestNodeThatMayRunUs(t *testing.T) {
	text := func(s string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(s + "\n")} }
	root := t.TempDir()
	// The nodes' numbers have gaps, and sort otherwise as text.
	require.NoError(t, os.CopyFS(root, fstest.MapFS{
		"node/online":              text("0,2,10"),
		"node/node0/distance":      text("10 21 32"),
		"node/node0/cpu0":          {},
		"node/node0/cpulist":       text("0"),
		"node/node2/distance":      text("21 10 17"),
		"node/node2/cpu1":          {},
		"node/node10/cpu12":        {},
		"on0/device/numa_node":     text("0"),
		"on2/device/numa_node":     text("2"),
		"nowhere/device/numa_node": text("-1"),
		"garbled/device/numa_node": text("0 x"),
	}))
	for _, c := range []struct {
		device string
		cpus   []int
		want   int
	}{
		{"on0", []int{0, 1, 12}, 10},
		{"on0", []int{1, 12}, 21},
		{"on0", []int{12}, 32},
		{"on2", []int{0, 12}, 17},
		{"on0", []int{5}, localDistance},
		{"nowhere", []int{12}, localDistance},
		{"garbled", []int{12}, localDistance},
		{"virtual", []int{12}, localDistance},
	} {
		var cpus unix.CPUSet
		for _, cpu := range c.cpus {
			cpus.Set(cpu)
		}
		require.Equal(t, c.want, nearest(filepath.Join(root, c.device), filepath.Join(root, "node"), &cpus), "%+v", c)
	}
}
