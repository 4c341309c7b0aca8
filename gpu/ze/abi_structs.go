//go:build linux && (amd64 || arm64) && !weft_portable

package ze

import (
	"structs"
	"unsafe"
)

// A test holds each layout against the header. A tag is the member's name there.

// flagsDesc describes a context, host memory, an export or relaxed limits.
type flagsDesc struct {
	_     structs.HostLayout
	stype uint32         `c:"stype"`
	next  unsafe.Pointer `c:"pNext"`
	flags uint32         `c:"flags"`
}

type deviceAllocDesc struct {
	_     structs.HostLayout
	stype uint32         `c:"stype"`
	next  unsafe.Pointer `c:"pNext"`
	_     [2]uint32
}

type queueDesc struct {
	_       structs.HostLayout
	stype   uint32         `c:"stype"`
	next    unsafe.Pointer `c:"pNext"`
	ordinal uint32         `c:"ordinal"`
	_       [2]uint32
	mode    uint32 `c:"mode"`
	_       uint32
}

type poolDesc struct {
	_     structs.HostLayout
	stype uint32         `c:"stype"`
	next  unsafe.Pointer `c:"pNext"`
	flags uint32         `c:"flags"`
	count uint32         `c:"count"`
}

type eventDesc struct {
	_      structs.HostLayout
	stype  uint32         `c:"stype"`
	next   unsafe.Pointer `c:"pNext"`
	index  uint32         `c:"index"`
	signal uint32         `c:"signal"`
	wait   uint32         `c:"wait"`
}

type exportFD struct {
	_     structs.HostLayout
	stype uint32         `c:"stype"`
	next  unsafe.Pointer `c:"pNext"`
	flags uint32         `c:"flags"`
	fd    int32          `c:"fd"`
}

type allocationProperties struct {
	_     structs.HostLayout
	stype uint32         `c:"stype"`
	next  unsafe.Pointer `c:"pNext"`
	kind  uint32         `c:"type"`
	id    uint64         `c:"id"`
	_     uint64
}

type deviceProperties struct {
	_        structs.HostLayout
	stype    uint32         `c:"stype"`
	next     unsafe.Pointer `c:"pNext"`
	kind     uint32         `c:"type"`
	_        [5]uint32
	maxAlloc uint64 `c:"maxMemAllocSize"`
	_        [64]byte
	name     [256]byte `c:"name"`
}

type memoryProperties struct {
	_     structs.HostLayout
	stype uint32         `c:"stype"`
	next  unsafe.Pointer `c:"pNext"`
	_     [3]uint32
	size  uint64 `c:"totalSize"`
	_     [256]byte
}

type groupProperties struct {
	_     structs.HostLayout
	stype uint32         `c:"stype"`
	next  unsafe.Pointer `c:"pNext"`
	flags uint32         `c:"flags"`
	_     uintptr
	_     uint32
}

type pciProperties struct {
	_        structs.HostLayout
	stype    uint32         `c:"stype"`
	next     unsafe.Pointer `c:"pNext"`
	domain   uint32         `c:"address.domain"`
	bus      uint32         `c:"address.bus"`
	device   uint32         `c:"address.device"`
	function uint32         `c:"address.function"`
	_        [2]uint64
}
