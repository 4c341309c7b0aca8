package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var allComparisons = []comparison{
	{"shm, 8 B, one way", workload{shm, tagLatency, 8}, ucxPeer, atMost(2)},
	{"shm, 8 B, message rate", workload{shm, tagRate, 8}, ucxPeer, atLeast(0.4)},
	{"shm, 1 MiB, bandwidth", workload{shm, tagBandwidth, 1 << 20}, ucxPeer, atLeast(0.8)},
	{"shm, fetch-and-add", workload{shm, fetchAdd, 8}, ucxPeer, atMost(1)},
	{"shm, 1 MiB, put", workload{shm, putBandwidth, 1 << 20}, ucxPeer, atLeast(1)},
	{"shm, 1 MiB, messages from an Alloc region", workload{shm, allocBandwidth, 1 << 20}, ucxPeer, atLeast(1.3)},
	{"shm, 8 B, active message", workload{shm, activeLatency, 8}, ucxPeer, atMost(3).inDefaultMode()},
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

	{"TCP, two rails of 400 and 400 Mbit/s", rails{400, 400}, atLeast(0.85)},
	{"TCP, two rails of 200 and 600 Mbit/s", rails{200, 600}, atLeast(0.85)},
}

var allSweeps = []sweep{
	{"shm, choice of protocol", shm, []setting{noEager, allEager, pullCopy, ringCopy}, atMost(1.2)},
	{"TCP, choice of protocol", tcp, []setting{noEager, allEager}, atMost(1.2)},
}

// selection is the rows that a user chose.
type selection struct {
	comparisons []comparison
	limits      []limit
	sweeps      []sweep
}

func selectRows(pattern *regexp.Regexp) (rows selection, err error) {
	var names []string
	unwanted := func(name string) bool {
		names = append(names, name)
		return !pattern.MatchString(name)
	}
	rows.comparisons = slices.DeleteFunc(slices.Clone(allComparisons), func(row comparison) bool { return unwanted(row.name) })
	rows.limits = slices.DeleteFunc(slices.Clone(allLimits), func(row limit) bool { return unwanted(row.name) })
	rows.sweeps = slices.DeleteFunc(slices.Clone(allSweeps), func(row sweep) bool { return unwanted(row.name) })
	if !slices.ContainsFunc(names, pattern.MatchString) {
		err = fmt.Errorf("-rows matches none of:\n  %s", strings.Join(names, "\n  "))
	}
	return rows, err
}
