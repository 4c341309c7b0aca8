//go:build linux && (amd64 || arm64) && !weft_portable

package poll

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Yield offers the calling thread's core to another thread, which may be the peer's.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// Bind keeps the calling thread, which its goroutine has locked, on cpus.
func Bind(cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	if err := unix.SchedSetaffinity(0, &set); err != nil {
		return fmt.Errorf("this process may run on none of the CPUs %v: %w", cpus, err)
	}
	return nil
}
