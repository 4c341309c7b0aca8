package main

import (
	"os"
	"strings"
)

// readPtraceScope returns Yama's policy, or nothing where there is no Yama.
func readPtraceScope() string {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return strings.TrimSpace(string(scope))
}

// pullOutlook is a forecast only: seccomp, user ids and namespaces have their say for each peer.
func pullOutlook(ptraceScope string) string {
	switch ptraceScope {
	case "", "0":
		return "process_vm_readv is likely allowed between one user's processes"
	case "1":
		return "process_vm_readv reads only descendants without CAP_SYS_PTRACE (ptrace_scope 1)"
	case "2":
		return "process_vm_readv needs CAP_SYS_PTRACE (ptrace_scope 2)"
	default:
		return "process_vm_readv is forbidden (ptrace_scope " + ptraceScope + ")"
	}
}
