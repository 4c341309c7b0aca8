package topology_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/topology"
)

func TestDevicesAreNearerBehindOneSwitchThanOneRootThanOneNode(t *testing.T) {
	root := t.TempDir()
	add := func(name, path, node string) string {
		folder, link := filepath.Join(root, "devices", path), filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(folder, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "numa_node"), []byte(node+"\n"), 0o600))
		require.NoError(t, os.Symlink(folder, link))
		return link
	}
	gpu := add("gpu", "pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:00.0/0000:13:00.0", "0")
	last := 0
	for _, adapter := range []string{
		add("switch", "pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:01.0/0000:14:00.0", "0"),
		add("root", "pci0000:10/0000:10:02.0/0000:20:00.0", "0"),
		add("node", "pci0000:40/0000:40:01.0/0000:41:00.0", "0"),
		add("socket", "pci0000:80/0000:80:01.0/0000:81:00.0", "1"),
		add("software", "virtual/infiniband/rxe0", "0"),
	} {
		distance := topology.PCIeDistance(gpu, adapter)
		require.Greater(t, distance, last, adapter)
		require.Equal(t, distance, topology.PCIeDistance(adapter, gpu))
		last = distance
	}
	require.Equal(t, last, topology.PCIeDistance(filepath.Join(root, "absent"), gpu))
}
