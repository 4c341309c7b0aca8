package inspect

import (
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// namePrefix starts the socket names of the process that knows itself as pid, in every release.
// The rest is random, so that nobody can take a name first, and PID namespaces cannot collide.
func namePrefix(pid string) string { return "@weft-inspect-" + pid + "-" }

// peerOf returns who the other end was when it connected or listened.
func peerOf(conn *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	if closed := raw.Control(func(fd uintptr) {
		peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	}); closed != nil {
		return nil, closed
	}
	return peer, os.NewSyscallError("getsockopt", err)
}
