package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback lets the disk work while the next blocks are summed and copied. It is a hint:
// the fsync at the end reports any failure.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
