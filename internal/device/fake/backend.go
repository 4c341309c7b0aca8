//go:build linux && (amd64 || arm64) && !weft_portable

package fake

import (
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/weft/weft/internal/device"
)

const devices = 2

// Backend is the process's fake devices.
type Backend struct {
	mu     sync.RWMutex // read-locked during copies
	model  Model
	faults [devices]error
	ranges []*mapped
	spare  map[int][]uintptr // addresses that have been freed, by size
	lastID uint64

	streamMu   sync.Mutex
	streams    map[device.Stream]*stream
	lastStream device.Stream
	counters   Counters
}

// Model is how the devices behave.
type Model struct {
	Speed       float64 // of copies to and from the host, in bytes a second; 0 for the CPU's
	MemoryLimit int     // 0 for none
	BusID       string
	NoImports   bool
	NoDMABuf    bool
	NeedsFlush  bool
	WrongSums   bool
}

// Counters are those of all devices together.
type Counters struct {
	Staged, Direct               int // bytes copied with the host, and between devices
	Imports, Reductions, Flushes int
}

// GPUs is the one back end, since memory is the process's.
var GPUs = &Backend{spare: map[int][]uintptr{}, streams: map[device.Stream]*stream{}}

// errFault is what a device that has failed says.
var errFault = errors.New("an illegal address was met")

// Reset heals the devices, gives them a model and zeroes the counters.
func (b *Backend) Reset(model Model) {
	b.count(func(c *Counters) { *c = Counters{} })
	b.mu.Lock()
	defer b.mu.Unlock()
	b.model, b.faults = model, [devices]error{}
}

// Fault fails all work of a device's until Heal.
func (b *Backend) Fault(index int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults[index] = errFault
}

// Heal undoes Fault.
func (b *Backend) Heal() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = [devices]error{}
}

// LimitMemory changes [Model.MemoryLimit].
func (b *Backend) LimitMemory(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.model.MemoryLimit = int(bytes)
}

// Held returns what has not been given back.
func (b *Backend) Held() (allocations, imports, hostBytes int64) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for _, m := range b.ranges {
		switch m.kind {
		case allocated:
			allocations++
		case imported:
			imports++
		case pinned:
			hostBytes += int64(len(m.bytes))
		}
	}
	return allocations, imports, hostBytes
}

// Count reads the counters.
func (b *Backend) Count() (now Counters) {
	b.count(func(c *Counters) { now = *c })
	return now
}

func (b *Backend) count(change func(*Counters)) {
	b.streamMu.Lock()
	defer b.streamMu.Unlock()
	change(&b.counters)
}

func (b *Backend) state(index int) (Model, error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.model, b.faults[index]
}

// Name implements device.Backend.
func (*Backend) Name() string { return "fake" }

// Devices implements device.Backend.
func (b *Backend) Devices() (all []device.Info, err error) {
	model, _ := b.state(0)
	for range devices {
		all = append(all, device.Info{Model: "Fake GPU", BusID: model.BusID, Memory: 1 << 32})
	}
	return all, nil
}

// Locate implements device.Backend.
func (b *Backend) Locate(address uintptr) (int, error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if m := b.find(address); m != nil && m.kind == allocated {
		return m.index, nil
	}
	return 0, errNotDeviceMemory
}

// Open implements device.Backend.
func (b *Backend) Open(index int, context uintptr) (device.Driver, error) {
	if context != 0 {
		return nil, fmt.Errorf("there is no context %#x", context)
	}
	if index < 0 || index >= devices {
		return nil, fmt.Errorf("there is no device %d", index)
	}
	return &driver{backend: b, index: index, thread: unix.Gettid(), events: map[device.Event]*event{}}, nil
}
