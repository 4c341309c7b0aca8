package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
)

// describeMachine returns a sentence for the manual.
func describeMachine() string {
	cpus, _ := os.ReadFile("/proc/cpuinfo") // what is unknown is said to be
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	find := func(pattern string, text []byte) string {
		if found := regexp.MustCompile(pattern).FindSubmatch(text); found != nil {
			return strings.TrimSpace(string(found[1]))
		}
		return ""
	}
	kind := "machine"
	if find(`\b(hypervisor)\b`, cpus) != "" {
		kind = "virtual machine"
	}
	return fmt.Sprintf("The figures are from a %s with %d CPUs (%s, %s), Linux %s and Go %s.",
		kind, runtime.NumCPU(), cmp.Or(find(`model name\s*:(.*)`, cpus), "model unknown"), runtime.GOARCH,
		cmp.Or(find(`^(\d+\.\d+)`, release), "of an unknown version"), strings.TrimPrefix(runtime.Version(), "go"))
}
