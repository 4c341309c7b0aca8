//go:build linux && (amd64 || arm64) && !weft_portable

package cuda

import (
	"fmt"
	"unsafe"

	"github.com/weft/weft/internal/device"
)

// pointer is what the driver knows of an address. It writes 1, 4 or 8 bytes of each field, which on
// these little-endian machines give the same number.
type pointer struct {
	memoryType, ordinal, start, size, id, managed, hasIPC uint64
}

// query fails for all but device memory. It needs no current context.
func query(address uintptr) (*pointer, error) {
	p := new(pointer)
	attributes := [...]uint32{pointerMemoryType, pointerOrdinal, pointerRangeStart, pointerRangeSize, pointerBufferID, pointerIsManaged, pointerHasIPC}
	values := [len(attributes)]*uint64{&p.memoryType, &p.ordinal, &p.start, &p.size, &p.id, &p.managed, &p.hasIPC}
	err := cuPointerGetAttributes.Try(uintptr(len(attributes)), uintptr(unsafe.Pointer(&attributes)), uintptr(unsafe.Pointer(&values)), address)
	switch {
	case err != nil:
		return nil, err
	case p.memoryType == memoryHost:
		return nil, fmt.Errorf("cuPointerGetAttributes: %#x is pinned host memory, not device memory", address)
	case p.memoryType != memoryDevice:
		return nil, fmt.Errorf("cuPointerGetAttributes: %#x is not device memory: it is the host's, or has been freed", address)
	}
	return p, nil
}

// For memory from cuMemCreate, the allocation is the whole reserved range, as a tensor may lie
// across several of its mappings.
func find(address uintptr) (device.Allocation, int, error) {
	p, err := query(address)
	if err != nil {
		return device.Allocation{}, 0, err
	}
	return device.Allocation{Base: uintptr(p.start), Size: int(p.size), ID: p.id}, int(p.ordinal), nil
}

func (d *driver) Export(a device.Allocation) (device.Handle, error) {
	p, err := query(a.Base)
	if err != nil {
		return device.Handle{FD: -1}, err
	}
	if p.hasIPC == 0 {
		return device.Handle{FD: -1}, fmt.Errorf("cuPointerGetAttributes: %#x has no IPC handle, like all managed, pooled and cuMemCreate memory", a.Base)
	}
	return d.Driver.Export(a)
}

func (d *driver) Import(h device.Handle) (uintptr, error) { return d.OpenHandle(h, lazyPeerAccess) }
