//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const localDistance = 10

// distance is how far the device with this sysfs directory is from the process's CPUs.
func distance(device string) int {
	var cpus unix.CPUSet
	if unix.SchedGetaffinity(os.Getpid(), &cpus) != nil {
		return localDistance
	}
	return nearest(device, "/sys/devices/system/node", &cpus)
}

// nearest is the distance from a device to the closest of the nodes that have one of cpus.
func nearest(device, nodes string, cpus *unix.CPUSet) int {
	home := readNumbers(filepath.Join(device, "device", "numa_node"))
	if len(home) != 1 {
		return localDistance
	}
	// The row has a column for each node that is online, and their numbers may have gaps.
	row := readNumbers(filepath.Join(nodes, fmt.Sprint("node", home[0]), "distance"))
	online := numberedEntries(nodes, "node")
	var reached []int
	for i := range min(len(row), len(online)) {
		if slices.ContainsFunc(numberedEntries(filepath.Join(nodes, fmt.Sprint("node", online[i])), "cpu"), cpus.IsSet) {
			reached = append(reached, row[i])
		}
	}
	if len(reached) == 0 {
		return localDistance
	}
	return slices.Min(reached)
}

// readNumbers gives none unless the file holds numbers and nothing else.
func readNumbers(path string) (numbers []int) {
	text, _ := os.ReadFile(path)
	for field := range strings.FieldsSeq(string(text)) {
		n, err := strconv.Atoi(field)
		if err != nil {
			return nil
		}
		numbers = append(numbers, n)
	}
	return numbers
}

// numberedEntries gives, in order, the numbers of a directory's entries such as cpu0 and cpu12.
func numberedEntries(directory, prefix string) (numbers []int) {
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		digits, found := strings.CutPrefix(entry.Name(), prefix)
		if n, err := strconv.Atoi(digits); found && err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}
