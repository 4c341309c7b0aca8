package main

import (
	"fmt"
	"regexp"
	"strings"
)

var allComparisons = []comparison{
	{"shm, 8 B, one way", workload{shm, tagLatency, 8}, ucxPeer, atMost(2)},
	{"shm, 8 B, message rate", workload{shm, tagRate, 8}, ucxPeer, atLeast(0.4)},
	{"shm, 1 MiB, bandwidth", workload{shm, tagBandwidth, 1 << 20}, ucxPeer, atLeast(0.8)},
	{"TCP, 8 B, one way", workload{tcp, tagLatency, 8}, ucxPeer, atMost(1.25)},
	{"TCP, 8 B, message rate", workload{tcp, tagRate, 8}, ucxPeer, atLeast(3)},
	{"TCP, 1 MiB, bandwidth", workload{tcp, tagBandwidth, 1 << 20}, ucxPeer, atLeast(1.5)},
}

var allLimits = []limit{
	{"shm, 8 B, one way to a Subscribe channel", workload{shm, subscriptionLatency, 8}, under(10)},
	{"shm, 8 B, one way to a Done channel", workload{shm, doneLatency, 8}, under(10)},
	{"TCP, last message of a burst", workload{tcp, burstTail, 8}, under(200)},

	// The count is the whole process's, timers included, so none per call reads as nearly 0.
	{"shm, allocations of an eager Send or Recv", allocations(shm), under(0.01)},
	{"TCP, allocations of an eager Send or Recv", allocations(tcp), under(0.01)},

	{"shm, CPU of an idle worker", idleCPU(shm), under(0.5)},
	{"TCP, CPU of an idle worker", idleCPU(tcp), under(0.5)},

	{"shm, memory under a flood of 8 B", floodedMemory(shm, 8), under(128)},
	{"shm, memory under a flood of 8 KiB", floodedMemory(shm, 8<<10), under(128)},
	{"shm, memory under a flood of 1 MiB", floodedMemory(shm, 1<<20), under(128)},
	{"TCP, memory under a flood of 8 B", floodedMemory(tcp, 8), under(128)},
	{"TCP, memory under a flood of 8 KiB", floodedMemory(tcp, 8<<10), under(128)},
	{"TCP, memory under a flood of 1 MiB", floodedMemory(tcp, 1<<20), under(128)},
}

func selectRows(pattern *regexp.Regexp) (comparisons []comparison, limits []limit, err error) {
	var names []string
	for _, row := range allComparisons {
		names = append(names, row.name)
		if pattern.MatchString(row.name) {
			comparisons = append(comparisons, row)
		}
	}
	for _, row := range allLimits {
		names = append(names, row.name)
		if pattern.MatchString(row.name) {
			limits = append(limits, row)
		}
	}
	if len(comparisons)+len(limits) == 0 {
		err = fmt.Errorf("-rows matches none of:\n  %s", strings.Join(names, "\n  "))
	}
	return comparisons, limits, err
}
