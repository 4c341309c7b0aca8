package topology

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/config"
)

// Bind returns each rank's CPUs. The policy is bunch, scatter or a list. Under the first two each
// rank gets that many cores, or with 0 as many as all can have.
func (m Machine) Bind(policy string, ranks, cores int) ([][]int, error) {
	policy = strings.ToLower(strings.TrimSpace(policy))
	if policy != "bunch" && policy != "scatter" {
		sets, err := m.listed(policy, ranks)
		if err == nil && cores > 0 {
			return nil, errors.New("a list says itself how many cores a rank gets")
		}
		return sets, err
	}
	d := division{unit: byCore, size: cores, scatter: policy == "scatter"}
	if have := len(m.split(byCore)); cores > have/ranks {
		return nil, fmt.Errorf("%d ranks cannot have %d cores each: this process may use %d", ranks, cores, have)
	} else if ranks > have {
		d.unit = byThread
	}
	shares := d.fit(m.neighbourly(), min(ranks, len(m)))
	sets := make([][]int, ranks)
	for rank := range sets {
		share := rank % len(shares)
		if !d.scatter && ranks > len(shares) {
			share = rank * len(shares) / ranks
		}
		sets[rank] = shares[share].numbers()
	}
	return sets, nil
}

// division is a way to cut a machine into equal shares.
type division struct {
	unit    key // what is never cut
	size    int // units to a share; 0 until it is chosen
	scatter bool
}

// fit returns at least count shares. Each lies within a NUMA node if that can be, or else within a socket.
func (d division) fit(m Machine, count int) []Machine {
	largest, smallest := d.size, d.size
	if d.size == 0 {
		largest, smallest = len(m.split(d.unit))/count, 1
	}
	for _, levels := range [][]key{{bySocket, byNode}, {bySocket}} {
		if smallest < largest && count < len(m.split(levels[len(levels)-1])) {
			continue // whole nodes or sockets would lie idle
		}
		for d.size = largest; d.size >= smallest; d.size-- {
			if shares := d.cut(m, levels); len(shares) >= count {
				return shares
			}
		}
	}
	d.size = largest
	return d.cut(m, nil)
}

// cut makes shares that cross none of the levels' borders, in the order that ranks take them.
func (d division) cut(m Machine, levels []key) (shares []Machine) {
	if len(levels) == 0 && d.size == 1 && d.scatter && len(m.split(byCore)) > 1 {
		levels = []key{byCore} // a core's second thread is taken only after every core's first
	}
	if len(levels) == 0 {
		for units := m.split(d.unit); len(units) >= d.size; units = units[d.size:] {
			shares = append(shares, slices.Concat(units[:d.size]...))
		}
		return shares
	}
	var parts [][]Machine
	for _, part := range m.split(levels[0]) {
		parts = append(parts, d.cut(part, levels[1:]))
	}
	if !d.scatter {
		return slices.Concat(parts...)
	}
	for turn := range m { // no part has more shares than that
		for _, part := range parts {
			if turn < len(part) {
				shares = append(shares, part[turn])
			}
		}
	}
	return shares
}

// listed reads a set for each rank, as in 0-3:4-7, or one CPU for each, as in 0,2.
func (m Machine) listed(list string, ranks int) (sets [][]int, err error) {
	allowed := m.numbers()
	for item := range strings.SplitSeq(list, ":") {
		set, err := config.ParseCPUs(item)
		if err != nil || len(set) == 0 {
			return nil, errors.New("give none, bunch, scatter, a CPU for each rank such as 0,2, or a set for each such as 0-3:4-7")
		}
		for _, number := range set {
			if !slices.Contains(allowed, number) {
				return nil, fmt.Errorf("this process may not use CPU %d, only %v", number, allowed)
			}
		}
		sets = append(sets, set)
	}
	if len(sets) == 1 && ranks > 1 {
		sets = slices.Collect(slices.Chunk(sets[0], 1))
	}
	if len(sets) != ranks {
		return nil, fmt.Errorf("that is for %d ranks, not %d; give a CPU for each, such as 0,2, or a set for each, such as 0-3:4-7", len(sets), ranks)
	}
	return sets, nil
}
