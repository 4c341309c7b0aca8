//go:build linux && !weft_portable

package runner

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// family is this process's descendants. An orphan among them becomes its child, so none gets away.
type family struct {
	changed chan os.Signal // a child may have exited
	spared  []int          // children from before this program was executed, such as a script's tee

	mu      sync.Mutex   // exterminate keeps it for good
	leaders map[int]bool // the children that start made, each with a process group of its own
}

func newFamily() (*family, error) {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil, errors.New("weft run needs /proc to be mounted, and for its own PID namespace")
	}
	f := &family{changed: make(chan os.Signal, 1), leaders: map[int]bool{}}
	for _, d := range descendants(nil) {
		f.spared = append(f.spared, d.pid)
	}
	signal.Notify(f.changed, syscall.SIGCHLD)
	return f, os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func (f *family) start(cmd *exec.Cmd, cpus []int) (pid int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := onCPUs(cpus, cmd.Start); err != nil {
		return 0, err
	}
	pid = cmd.Process.Pid
	f.leaders[pid] = true
	return pid, cmd.Process.Release() // reap waits for it
}

// onCPUs binds the thread that forks, so that a child is bound from its first instruction.
func onCPUs(cpus []int, fork func() error) error {
	if len(cpus) == 0 {
		return fork()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, bound unix.CPUSet
	for _, cpu := range cpus {
		bound.Set(cpu)
	}
	if err := errors.Join(unix.SchedGetaffinity(0, &before), unix.SchedSetaffinity(0, &bound)); err != nil {
		return os.NewSyscallError("sched_setaffinity", err)
	}
	defer func() { _ = unix.SchedSetaffinity(0, &before) }()
	return fork()
}

// reap returns the children that have exited since the last call, orphans too.
func (f *family) reap() (exits []exit, anyLeft bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reapLocked()
}

func (f *family) reapLocked() (exits []exit, anyLeft bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return exits, !errors.Is(err, syscall.ECHILD)
		}
		delete(f.leaders, pid)
		exits = append(exits, exitOf(pid, status))
	}
}

// signal reaches every descendant once.
func (f *family) signal(s syscall.Signal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s == syscall.SIGTSTP {
		s = syscall.SIGSTOP // a rank's children must stop too, whatever they think of terminals
	}
	if f.signalLocked(s); ends(s) {
		f.signalLocked(syscall.SIGCONT) // a stopped process would not act on it
	}
}

func (f *family) signalLocked(s syscall.Signal) (anyFound bool) {
	all := descendants(f.spared)
	for leader := range f.leaders {
		_ = syscall.Kill(-leader, s) // unlike a list, a group misses no process that is being forked
	}
	for _, d := range all {
		if !f.leaders[d.group] {
			_ = syscall.Kill(d.pid, s)
		}
	}
	return len(all) > 0
}

// killGroup kills what a child that has just been reaped has left in its process group.
func (f *family) killGroup(leader int) { _ = syscall.Kill(-leader, syscall.SIGKILL) }

// exterminate kills and reaps every descendant. Any later call on the family waits for ever.
func (f *family) exterminate() {
	f.mu.Lock()
	for begun := time.Now(); f.signalLocked(syscall.SIGKILL) && time.Since(begun) < killTime; f.reapLocked() {
		time.Sleep(killRest)
	}
}
