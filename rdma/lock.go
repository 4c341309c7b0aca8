//go:build linux && (amd64 || arm64) && !weft_portable

package rdma

import (
	"sync"
	"sync/atomic"
)

// It is held for a call or two into the library, which takes less time than parking does.
const lockSpins = 4096

// lock is a mutex that those who only poll leave to those who have work.
type lock struct {
	mutex  sync.Mutex
	wanted atomic.Int32
}

func (l *lock) Lock() {
	if l.mutex.TryLock() {
		return
	}
	l.wanted.Add(1)
	defer l.wanted.Add(-1)
	for range lockSpins {
		if l.mutex.TryLock() {
			return
		}
	}
	l.mutex.Lock()
}

func (l *lock) Unlock() { l.mutex.Unlock() }

func (l *lock) tryToPoll() bool { return l.wanted.Load() == 0 && l.mutex.TryLock() }
