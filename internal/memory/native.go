//go:build linux && (amd64 || arm64) && !weft_portable

package memory

import (
	"errors"
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

const sizeSeals = unix.F_SEAL_SHRINK | unix.F_SEAL_GROW

// New maps size zero bytes. Unless writable, a peer that is given Fd can only read them.
func New(size int, writable bool) (*Mapping, error) {
	fd, err := unix.MemfdCreate("weft-region", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	var whole []byte
	if err = unix.Ftruncate(fd, int64(headerSize+size)); err == nil {
		whole, err = unix.Mmap(fd, 0, headerSize+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, fmt.Errorf("mapping %d bytes: %w", size, err)
	}
	m, seals := newMapping(whole, fd, writable), sizeSeals|unix.F_SEAL_SEAL
	if !writable {
		seals |= unix.F_SEAL_FUTURE_WRITE
	}
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, seals); err != nil {
		m.Fd = -1 // a kernel before 5.1: all access goes through the owner
		_ = unix.Close(fd)
	}
	m.live.Store(1)
	return m, nil
}

// View maps a peer's region, and closes fd.
func View(fd int, size uint64, writable bool) (*Mapping, error) {
	defer func() { _ = unix.Close(fd) }()
	if size > math.MaxInt-headerSize || !Sealed(fd, headerSize+int64(size)) {
		return nil, errors.New("the peer's region is not a sealed memfd of the stated size")
	}
	protection := unix.PROT_READ
	if writable {
		protection |= unix.PROT_WRITE
	}
	whole, err := unix.Mmap(fd, 0, headerSize+int(size), protection, unix.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	return newMapping(whole, -1, writable), nil
}

// Sealed reports whether fd is shared memory that has this size for good. A peer could shrink
// any other, and so crash the process that maps it.
func Sealed(fd int, size int64) bool {
	var stat unix.Stat_t
	var system unix.Statfs_t
	seals, err := unix.FcntlInt(uintptr(fd), unix.F_GET_SEALS, 0)
	err = errors.Join(err, unix.Fstat(fd, &stat), unix.Fstatfs(fd, &system))
	return err == nil && seals&sizeSeals == sizeSeals && stat.Size == size && system.Type == unix.TMPFS_MAGIC
}

func (m *Mapping) free() {
	_ = unix.Munmap(m.whole)
	if m.Fd >= 0 {
		_ = unix.Close(m.Fd)
	}
}
