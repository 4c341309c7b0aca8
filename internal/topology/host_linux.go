package topology

import (
	"os"

	"golang.org/x/sys/unix"
)

// Host returns the CPUs that this process may use, which its cgroup and its own binding limit.
func Host() (Machine, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, os.NewSyscallError("sched_getaffinity", err)
	}
	var allowed []int
	for number := 0; len(allowed) < set.Count(); number++ {
		if set.IsSet(number) {
			allowed = append(allowed, number)
		}
	}
	return Read(os.DirFS("/sys/devices/system/cpu"), allowed), nil
}
