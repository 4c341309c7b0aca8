//go:build unix

package rlimit

import (
	"fmt"
	"syscall"
)

func descriptors() string {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // fails only for an unknown resource
	return fmt.Sprintf("the descriptor limit, RLIMIT_NOFILE, is %d", limit.Cur)
}
