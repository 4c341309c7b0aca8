//go:build linux && !weft_portable

package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The control socket lies in the job's folder, which keeps other users out. The launcher holds
// the folder open, so /proc leads to it from a process id, by a path short enough for a socket.
const (
	socketName = "control"
	acceptRest = 100 * time.Millisecond
)

func listen(folder string) (incoming <-chan call, hangUp func(), err error) {
	held, err := os.Open(folder)
	if err != nil {
		return nil, nil, err
	}
	listener, err := net.Listen("unix", fmt.Sprintf("/proc/self/fd/%d/%s", held.Fd(), socketName))
	if err != nil {
		_ = held.Close()
		return nil, nil, fmt.Errorf("making a socket in %s, which TMPDIR can move: %w", folder, err)
	}
	calls := make(chan call)
	go func() {
		for {
			switch conn, err := listener.Accept(); {
			case err == nil:
				go serve(conn, calls)
			case errors.Is(err, net.ErrClosed):
				return
			default:
				time.Sleep(acceptRest) // out of descriptors, for now
			}
		}
	}()
	return calls, func() { _, _ = listener.Close(), held.Close() }, nil
}

func dial(launcher int) (net.Conn, error) {
	descriptors := fmt.Sprintf("/proc/%d/fd/", launcher)
	entries, err := os.ReadDir(descriptors)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such process")
	case errors.Is(err, fs.ErrPermission):
		return nil, errors.New("it runs as another user")
	}
	for _, entry := range entries {
		link := descriptors + entry.Name()
		if target, _ := os.Readlink(link); strings.HasPrefix(filepath.Base(target), folderPrefix) {
			if conn, err := net.Dial("unix", link+"/"+socketName); err == nil {
				return conn, nil
			}
		}
	}
	return nil, errors.New("it is no weft run with a running job")
}

// reservePort binds a loopback port and does not listen. The kernel then gives the port to no
// outgoing connection and to nobody who asks for any port, while rank 0, which names it, may listen.
func reservePort() (port int, release func(), err error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, err
	}
	release = func() { _ = unix.Close(fd) }
	errBind := unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}})
	errShare := unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	name, errName := unix.Getsockname(fd)
	if err := errors.Join(errBind, errShare, errName); err != nil {
		release()
		return 0, nil, err
	}
	return name.(*unix.SockaddrInet4).Port, release, nil
}
