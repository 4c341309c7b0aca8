//go:build linux && (amd64 || arm64) && !weft_portable

package shm

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// doorbell is a connected Unix socket. None of its calls blocks.
type doorbell int

// ringIf rings if the peer armed the flag. The caller's last store and the peer's store to
// the flag are both followed by a load, so at least one side sees the other's.
func (d doorbell) ringIf(armed *atomic.Uint32) {
	if armed.Load() != 0 {
		d.ring(armed)
	}
}

func (d doorbell) ring(armed *atomic.Uint32) {
	if armed.Swap(0) != 0 {
		// A full socket is ringing already, and a broken one is reported by answer.
		var one byte
		_, _, _ = unix.RawSyscall6(unix.SYS_SENDTO, uintptr(d), uintptr(unsafe.Pointer(&one)), 1,
			unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
	}
}

// answer silences the bell, and reports whether the peer is still there.
func (d doorbell) answer() bool {
	var rings [64]byte
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(d), uintptr(unsafe.Pointer(&rings)), uintptr(len(rings)),
		unix.MSG_DONTWAIT, 0, 0)
	return errno == unix.EAGAIN || errno == unix.EINTR || errno == 0 && n > 0
}
