package launch

import "golang.org/x/sys/unix"

// socketMaker returns the process that made the socket pair of which fd is one end.
func socketMaker(fd int) (pid int, known bool) {
	maker, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || maker.Pid <= 0 {
		return 0, false
	}
	return int(maker.Pid), true
}
