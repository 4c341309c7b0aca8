//go:build unix

package iface

import (
	"fmt"
	"syscall"
)

// descriptorLimit words the limit that a process has reached.
func descriptorLimit() string {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // fails only for an unknown resource
	return fmt.Sprintf("too many open files: its descriptor limit, RLIMIT_NOFILE, is %d", limit.Cur)
}
