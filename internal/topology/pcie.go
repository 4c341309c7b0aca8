package topology

import (
	"os"
	"path/filepath"
	"strings"
)

// Leaving a root complex costs more than any way below one, and leaving its NUMA node more again.
const (
	otherRoot = 100
	otherNode = 200
	unknown   = 1000
)

// PCIeDistance returns how far apart two devices are, given their folders in sysfs: under one root
// complex, the number of links between them.
func PCIeDistance(a, b string) int {
	x, y := pciePath(a), pciePath(b)
	switch {
	case x == nil || y == nil:
		return unknown
	case x[0] != y[0] && numaNode(a) != numaNode(b):
		return otherNode
	case x[0] != y[0]:
		return otherRoot
	}
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	return len(x) + len(y)
}

// pciePath returns a device's root complex, the bridges below that, and the device.
func pciePath(folder string) []string {
	resolved, _ := filepath.EvalSymlinks(folder)
	_, below, found := strings.Cut(filepath.ToSlash(resolved), "/pci")
	if !found {
		return nil
	}
	return strings.Split(below, "/")
}

func numaNode(folder string) string {
	text, _ := os.ReadFile(filepath.Join(folder, "numa_node"))
	return string(text)
}
