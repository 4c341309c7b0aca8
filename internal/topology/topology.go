// Package topology learns how a host's CPUs are arranged, and shares them out among ranks.
package topology

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cpu is a hardware thread. Its other fields name what it shares with others.
type cpu struct {
	number             int
	socket, node, core string
}

// Machine is the CPUs that a job may use, or a part of them.
type Machine []cpu

// Read looks the allowed CPUs up in sysfs, which is rooted at /sys/devices/system/cpu. Where that
// says nothing, as in some sandboxes, each CPU counts as a core, and all as one socket.
func Read(sysfs fs.FS, allowed []int) (m Machine) {
	for _, number := range slices.Sorted(slices.Values(allowed)) {
		folder := fmt.Sprint("cpu", number)
		read := func(name string) string {
			text, _ := fs.ReadFile(sysfs, path.Join(folder, "topology", name))
			return strings.TrimSpace(string(text))
		}
		c := cpu{number: number, socket: read("physical_package_id"), core: read("thread_siblings_list")}
		if c.core == "" {
			c.core = strconv.Itoa(number)
		}
		if nodes, _ := fs.Glob(sysfs, folder+"/node[0-9]*"); len(nodes) > 0 {
			c.node = path.Base(nodes[0])
		}
		m = append(m, c)
	}
	return m
}

// key names the part of a machine that a CPU belongs to.
type key func(cpu) string

func bySocket(c cpu) string { return c.socket }
func byNode(c cpu) string   { return c.socket + " " + c.node }
func byCore(c cpu) string   { return c.core }
func byThread(c cpu) string { return strconv.Itoa(c.number) }

// split returns the parts whose CPUs have the same key, in the order of their first CPUs.
func (m Machine) split(by key) (parts []Machine) {
	index := map[string]int{}
	for _, c := range m {
		i, seen := index[by(c)]
		if !seen {
			i, parts = len(parts), append(parts, nil)
			index[by(c)] = i
		}
		parts[i] = append(parts[i], c)
	}
	return parts
}

// neighbourly returns the CPUs ordered by socket, node and core, whatever their numbers.
func (m Machine) neighbourly() (ordered Machine) {
	for _, socket := range m.split(bySocket) {
		for _, node := range socket.split(byNode) {
			ordered = append(ordered, slices.Concat(node.split(byCore)...)...)
		}
	}
	return ordered
}

func (m Machine) numbers() (numbers []int) {
	for _, c := range m {
		numbers = append(numbers, c.number)
	}
	slices.Sort(numbers)
	return numbers
}
