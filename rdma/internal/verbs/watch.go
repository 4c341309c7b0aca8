//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/rlimit"
)

// A watch waits in Go's netpoller for a descriptor that a library owns. It holds
// a duplicate, since an os.File insists on closing what it is given.
type watch struct {
	file   *os.File
	closed atomic.Bool
}

func newWatch(fd int32) (*watch, error) {
	if err := unix.SetNonblock(int(fd), true); err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	duplicate, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, rlimit.Explain(os.NewSyscallError("fcntl", err))
	}
	return &watch{file: os.NewFile(uintptr(duplicate), "RDMA events")}, nil
}

// read calls take, again whenever the descriptor is readable, until its error is not EAGAIN.
func (w *watch) read(take func() error) error {
	raw, err := w.file.SyscallConn()
	if err != nil {
		return err
	}
	var taken error
	if err := raw.Read(func(uintptr) bool {
		taken = take()
		return !errors.Is(taken, unix.EAGAIN)
	}); err != nil {
		if w.closed.Load() {
			return os.ErrClosed
		}
		return err
	}
	return taken
}

// readUntil is read, but gives up when ctx ends.
func (w *watch) readUntil(ctx context.Context, take func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = w.file.SetReadDeadline(time.Unix(1, 0)) // fails only once closed, which ends the read too
		close(interrupted)
	})
	err := w.read(take)
	if !stop() {
		<-interrupted
		_ = w.file.SetReadDeadline(time.Time{})
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return ctx.Err()
	}
	return err
}

// close ends any read. Once it returns, no take is running.
func (w *watch) close() {
	w.closed.Store(true)
	w.file.Close()
}
