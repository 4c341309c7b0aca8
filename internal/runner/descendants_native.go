//go:build linux && !weft_portable

package runner

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
)

type descendant struct{ pid, group int }

// descendants lists this process's, parents first, leaving out the spared ones and theirs.
func descendants(spared []int) []descendant {
	children := map[int][]descendant{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || slices.Contains(spared, pid) {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // it may have gone
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var parent, group int
		if _, err := fmt.Sscan(string(afterName), &state, &parent, &group); err == nil {
			children[parent] = append(children[parent], descendant{pid, group})
		}
	}
	all := children[os.Getpid()]
	for i := 0; i < len(all); i++ {
		all = append(all, children[all[i].pid]...)
	}
	return all
}
