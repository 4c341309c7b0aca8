//go:build linux && (amd64 || arm64) && !weft_portable

package verbs

import (
	"fmt"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/rlimit"
)

// A library is loaded by its soname on first use, and stays for the life of the process.
type library struct {
	soname    string
	packages  string // what to install
	shielded  bool   // from signals, which Soft-iWARP's connection manager does not survive
	functions []*function

	once sync.Once
	err  error
}

// A function can be called once its library has loaded.
type function struct {
	name     string
	address  uintptr
	optional bool // its address is then 0 if the library is too old
	shielded bool
}

// declare names a function that load must find.
func (l *library) declare(name string) *function {
	f := &function{name: name, shielded: l.shielded}
	l.functions = append(l.functions, f)
	return f
}

// wish names a function that load may not find.
func (l *library) wish(name string) *function {
	f := l.declare(name)
	f.optional = true
	return f
}

func (l *library) load() error {
	l.once.Do(func() { l.err = l.resolve() })
	return l.err
}

func (l *library) resolve() error {
	// dlerror's message belongs to the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(l.soname, purego.RTLD_NOW)
	if err != nil {
		return fmt.Errorf("%w; install %s", err, l.packages)
	}
	for _, f := range l.functions {
		if f.address, err = purego.Dlsym(handle, f.name); err != nil && !f.optional {
			return fmt.Errorf("%s has no %s; install rdma-core 32 or later", l.soname, f.name)
		}
	}
	return nil
}

// call is for a function that cannot fail, or whose failure changes nothing.
//
//go:uintptrescapes
func (f *function) call(args ...uintptr) uintptr {
	if f.shielded {
		defer blockSignals()()
	}
	result, _, _ := purego.SyscallN(f.address, args...)
	return result
}

// blockSignals keeps them from the calling goroutine's thread, but for those of its own faults.
func blockSignals() (restore func()) {
	runtime.LockOSThread()
	var blocked, before unix.Sigset_t
	blocked.Val[0] = ^uint64(1<<(unix.SIGSEGV-1) | 1<<(unix.SIGBUS-1) | 1<<(unix.SIGFPE-1) | 1<<(unix.SIGILL-1))
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &before) // fails only for wrong arguments
	return func() {
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
		runtime.UnlockOSThread()
	}
}

// create calls a function that returns an object, or else null and sets errno.
//
//go:uintptrescapes
func (f *function) create(args ...uintptr) (uintptr, error) {
	object, errno := f.callWithErrno(args)
	if object == 0 {
		return 0, f.failure(-1, errno)
	}
	return object, nil
}

// try calls a function that returns an int, which is zero on success.
//
//go:uintptrescapes
func (f *function) try(args ...uintptr) error {
	result, errno := f.callWithErrno(args)
	if int32(result) != 0 {
		return f.failure(int32(result), errno)
	}
	return nil
}

func (f *function) callWithErrno(args []uintptr) (uintptr, syscall.Errno) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	errno := at[int32](errnoLocation.call())
	*errno = 0
	result := f.call(args...)
	return result, syscall.Errno(*errno)
}

// failure makes the error for a result. Verbs and providers differ: some return
// an errno, some its negative, and some -1, which leaves the cause in errno.
func (f *function) failure(result int32, errno syscall.Errno) error {
	if result != -1 {
		errno = syscall.Errno(max(result, -result))
	} else if errno == 0 {
		errno = syscall.EIO
	}
	return fmt.Errorf("%s: %w", f.name, rlimit.Explain(errno))
}

// at views memory that a library owns.
func at[T any](address uintptr) *T {
	return *(**T)(unsafe.Pointer(&address))
}
