package device

import (
	"fmt"
	"slices"
	"sync"
)

var backends struct {
	sync.Mutex
	all []Backend
}

// Register adds back ends, after those that the program has already.
func Register(more ...Backend) {
	backends.Lock()
	defer backends.Unlock()
	backends.all = append(backends.all, more...)
}

// Backends lists those that have been registered.
func Backends() []Backend {
	backends.Lock()
	defer backends.Unlock()
	return slices.Clone(backends.all)
}

// Name returns what users call a device.
func Name(b Backend, index int) string { return fmt.Sprintf("%s:%d", b.Name(), index) }
