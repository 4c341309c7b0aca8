package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
)

// usage is what a process holds. What a system does not tell is zero.
type usage struct{ HeapKiB, ResidentKiB, Goroutines, Descriptors, SharedMappings int }

// slack is the growth that caches and the runtime explain.
var slack = usage{HeapKiB: 1 << 10, ResidentKiB: 32 << 10, Goroutines: 2, Descriptors: 2, SharedMappings: 2}

func measureUsage() *usage {
	runtime.GC() // a pool takes two collections to empty
	debug.FreeOSMemory()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/dev/fd")
	mappings, _ := os.ReadFile("/proc/self/maps")
	pages, _ := os.ReadFile("/proc/self/statm")
	var size, resident int
	_, _ = fmt.Sscan(string(pages), &size, &resident)
	return &usage{int(memory.HeapAlloc >> 10), resident * (os.Getpagesize() >> 10), runtime.NumGoroutine(), len(descriptors), bytes.Count(mappings, []byte("/memfd:"))}
}

// flatSince compares two measurements, both made with no session open.
func (u usage) flatSince(first usage) error {
	if u.HeapKiB > first.HeapKiB+slack.HeapKiB || u.ResidentKiB > first.ResidentKiB+slack.ResidentKiB ||
		u.Goroutines > first.Goroutines+slack.Goroutines || u.Descriptors > first.Descriptors+slack.Descriptors ||
		u.SharedMappings > first.SharedMappings+slack.SharedMappings {
		return fmt.Errorf("%w: from %s to %s", errGrowth, first, u)
	}
	return nil
}

func (u usage) String() string {
	return fmt.Sprintf("%d KiB heap, %d KiB resident, %d goroutines, %d descriptors, %d shared mappings",
		u.HeapKiB, u.ResidentKiB, u.Goroutines, u.Descriptors, u.SharedMappings)
}
