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

	{"shm, RPC, one small call", workload{shm, rpcCall, 0}, grpcPeer, faster(20)},
	{"shm, RPC, one small call in JSON", workload{shm, rpcJSON, 0}, grpcPeer, faster(1)},
	{"shm, RPC, small calls from 64 goroutines", workload{shm, rpcParallel, 0}, grpcPeer, atLeast(10).inDefaultMode()},
	{"shm, RPC, 1 MiB echoed", workload{shm, rpcEcho, 0}, grpcPeer, faster(3)},
	{"TCP, RPC, one small call", workload{tcp, rpcCall, 0}, grpcPeer, faster(4)},
	{"TCP, RPC, one small call in JSON", workload{tcp, rpcJSON, 0}, grpcPeer, faster(1)},
	{"TCP, RPC, small calls from 64 goroutines", workload{tcp, rpcParallel, 0}, grpcPeer, atLeast(5).inDefaultMode()},
	{"TCP, RPC, 1 MiB echoed", workload{tcp, rpcEcho, 0}, grpcPeer, faster(1.5)},

	{"shm, actors, request and reply", workload{shm, actorRequest, 0}, protoactorPeer, faster(10)},
	{"shm, actors, messages one way", workload{shm, actorOneWay, 0}, protoactorPeer, atLeast(2).inDefaultMode()},
	{"TCP, actors, request and reply", workload{tcp, actorRequest, 0}, protoactorPeer, faster(3)},
	{"TCP, actors, messages one way", workload{tcp, actorOneWay, 0}, protoactorPeer, atLeast(1.5).inDefaultMode()},

	{"job, allreduce, 2 ranks, 8 B", workload{shm, allReduceOf2, 8}, openMPIPeer, atMost(2).inDefaultMode()},
	{"job, allreduce, 2 ranks, 64 KiB", workload{shm, allReduceOf2, 64 << 10}, openMPIPeer, atMost(1).inDefaultMode()},
	{"job, allreduce, 2 ranks, 1 MiB", workload{shm, allReduceOf2, 1 << 20}, openMPIPeer, atMost(1).inDefaultMode()},
	{"job, allreduce, 2 ranks, 64 MiB", workload{shm, allReduceOf2, 64 << 20}, openMPIPeer, atMost(1).inDefaultMode()},
	{"job, allreduce, 8 ranks on 2 cores, 1 MiB", workload{shm, allReduceOf8, 1 << 20}, openMPIPeer, atMost(1).inDefaultMode()},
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

	{"shm, time to report a killed peer", killedPeer(shm), under(100)},
	{"TCP, time to report a killed peer", killedPeer(tcp), under(100)},
	{"shm, time to report a frozen peer", frozenPeer(shm), under(2)},
	{"TCP, time to report a frozen peer", frozenPeer(tcp), under(2)},
	{"shm, message rate with keen detection", detection(shm), atLeast(0.97)},
	{"TCP, message rate with keen detection", detection(tcp), atLeast(0.97)},

	{"shm, heap of a resting endpoint", restingHeap(shm), under(16).inDefaultMode()},
	{"TCP, heap of a resting endpoint", restingHeap(tcp), under(16).inDefaultMode()},
	{"shm, resident memory of a resting endpoint", restingResident(shm), under(256).inDefaultMode()},
	{"TCP, resident memory of a resting endpoint", restingResident(tcp), under(256).inDefaultMode()},
	// A timer may be running as they are counted, so none reads as nearly 0.
	{"shm, goroutines of a resting endpoint", restingGoroutines(shm), under(0.1).inDefaultMode()},
	{"TCP, goroutines of a resting endpoint", restingGoroutines(tcp), under(0.1).inDefaultMode()},

	{"shm, round trip beside 1,000 idle peers", crowdSlowdown(shm), under(1.1).inDefaultMode()},
	{"TCP, round trip beside 1,000 idle peers", crowdSlowdown(tcp), under(1.1).inDefaultMode()},
	{"shm, CPU for 1,000 idle peers", crowdCPU(shm), under(1).inDefaultMode()},
	{"TCP, CPU for 1,000 idle peers", crowdCPU(tcp), under(1).inDefaultMode()},

	{"shm, RPC, heap growth over a million calls", workload{shm, rpcGrowth, 0}, under(64).inDefaultMode()},

	{"TLS, 1 MiB, bandwidth", tlsBandwidth(), atLeast(0.8)},

	{"TCP, two rails of 400 and 400 Mbit/s", rails{400, 400}, atLeast(0.85)},
	{"TCP, two rails of 200 and 600 Mbit/s", rails{200, 600}, atLeast(0.85)},

	// As above, the counts are the whole process's. Both sides are in it, and credit flows back.
	{"RDMA double, 8 B, weft's time to send and receive", doubled{"SmallMessage/ping-pong", "µs/message", "µs"}, under(1).inDefaultMode()},
	{"RDMA double, 8 B, posts", doubled{"SmallMessage/ping-pong", "posts/message", "a message"}, under(1.01).inDefaultMode()},
	{"RDMA double, 8 B, allocations", doubled{"SmallMessage/ping-pong", "allocs/message", "a message"}, under(0.01).inDefaultMode()},
	{"RDMA double, 8 B, signalled sends", doubled{"SmallMessage/ping-pong", "%signalled", "%"}, atMost(100.0 / 16).inDefaultMode()},
	{"RDMA double, 1 MiB between regions, bytes copied", doubled{"LargeMessage", "copied-B/message", "a message"}, atMost(0).inDefaultMode()},
	{"RDMA double, 1 MiB between regions, registrations", doubled{"LargeMessage", "registrations/message", "a message"}, atMost(0).inDefaultMode()},
	{"RDMA double, pinned memory of an idle peer", doubled{"IdlePeer", "KiB/peer", "KiB"}, under(64).inDefaultMode()},

	{"job, allocations of an allreduce, 2 ranks, 8 B", allReduceAllocations(2, 8), atMost(0).inDefaultMode()},
	{"job, allocations of an allreduce, 2 ranks, 64 KiB", allReduceAllocations(2, 64<<10), atMost(0).inDefaultMode()},
	{"job, allocations of an allreduce, 2 ranks, 1 MiB", allReduceAllocations(2, 1<<20), atMost(0).inDefaultMode()},
	{"job, allocations of an allreduce, 2 ranks, 64 MiB", allReduceAllocations(2, 64<<20), atMost(0).inDefaultMode()},
	{"job, allocations of an allreduce, 8 ranks on 2 cores, 1 MiB", allReduceAllocations(8, 1<<20), atMost(0).inDefaultMode()},

	{"job, scratch memory of an allreduce, 2 ranks, 64 MiB", scratchMemory(2, 64<<20), under(16).inDefaultMode()},
	{"job, scratch memory of an allreduce, 2 ranks, 1 GiB", scratchMemory(2, 1<<30), under(16).inDefaultMode()},
	{"job, scratch memory of an allreduce, 7 ranks, 64 MiB", scratchMemory(7, 64<<20), under(16).inDefaultMode()},

	{"job, time for 64 ranks to start and join", joinTime(64), atMost(5).inDefaultMode()},
	{"job, 1,000 barriers of 8 ranks on one core", barriersOnOneCPU(8), atMost(5).inDefaultMode()},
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

func (all selection) matching(pattern *regexp.Regexp) (rows selection, err error) {
	var names []string
	unwanted := func(name string) bool {
		names = append(names, name)
		return !pattern.MatchString(name)
	}
	rows.comparisons = slices.DeleteFunc(slices.Clone(all.comparisons), func(row comparison) bool { return unwanted(row.name) })
	rows.limits = slices.DeleteFunc(slices.Clone(all.limits), func(row limit) bool { return unwanted(row.name) })
	rows.sweeps = slices.DeleteFunc(slices.Clone(all.sweeps), func(row sweep) bool { return unwanted(row.name) })
	if !slices.ContainsFunc(names, pattern.MatchString) {
		err = fmt.Errorf("-rows matches none of:\n  %s", strings.Join(names, "\n  "))
	}
	return rows, err
}
